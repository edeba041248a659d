#include "harness/provenance/inventory.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/provenance/conda_packages.h"
#include "harness/provenance/linux_machine.h"
#include "harness/provenance/python_packages.h"
#include "harness/provenance/redact.h"
#include "tests/support/folders.h"

namespace assay {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;

// Four cores of two threads each; cpu N shares its core with cpu N + 4.
class UsableCores : public testing::Test {
 protected:
  UsableCores() {
    for (int cpu = 0; cpu < 8; ++cpu) {
      root_.write(fmt::format("sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu),
                  fmt::format("{},{}\n", cpu % 4, (cpu % 4) + 4));
    }
  }
  int with_all_threads() const { return count_usable_cores(root_.path(), {0, 1, 2, 3, 4, 5, 6, 7}); }

  TempFolder root_;
};

TEST_F(UsableCores, TwoThreadsOfOneCoreCountOnce) {
  EXPECT_EQ(with_all_threads(), 4);
  EXPECT_EQ(count_usable_cores(root_.path(), {1, 5}), 1);
  EXPECT_EQ(count_usable_cores(root_.path(), {0, 1}), 2);
}

TEST_F(UsableCores, AQuotaOnAParentGroupCounts) {
  root_.write("proc/self/cgroup", "0::/jobs/17\n");
  root_.write("sys/fs/cgroup/jobs/17/cpu.max", "max 100000\n");
  EXPECT_EQ(with_all_threads(), 4);
  root_.write("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  EXPECT_EQ(with_all_threads(), 2);
}

TEST_F(UsableCores, AVersion1QuotaCountsAndHalfACoreIsStillOne) {
  root_.write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n");
  root_.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  root_.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(with_all_threads(), 4);
  root_.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(with_all_threads(), 1);
}

TEST(SpareMemory, IsTheLeastOfTheMachinesAndEachControlGroups) {
  const TempFolder root;
  root.write("proc/meminfo", "MemTotal:  9000 kB\nMemAvailable:    8000 kB\n");
  root.write("proc/self/cgroup", "4:memory:/old\n0::/job/step\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(read_spare_memory(root.path()), 8000 * 1024);
  root.write("sys/fs/cgroup/job/memory.max", "5000\n");
  root.write("sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 3000\nanon_thp 7\n");
  EXPECT_EQ(read_spare_memory(root.path()), 4000);
  root.write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "3000\n");
  root.write("sys/fs/cgroup/memory/old/memory.stat", "rss 5\ntotal_rss 500\n");
  EXPECT_EQ(read_spare_memory(root.path()), 2500);
}

TEST(Inventory, ListsThePythonPackagesWhoseLibrariesAreLoaded) {
  const TempFolder site;
  site.write("torch-2.11.0+cpu.dist-info/RECORD",
             "torch/a.py,sha256=1,2\r\ntorch/lib/libc10.so,sha256=1,2\r\n");
  site.write("nvidia_cublas-13.1.0.3.dist-info/RECORD", "nvidia/cu13/lib/libcublas.so.13,,\n");
  site.write("nvidia_cufft-12.0.dist-info/RECORD", "nvidia/cu13/lib/libcufft.so.12,,\n");
  site.write("other-1.dist-info/RECORD", "other/torch/lib/libc10.so,,\n");
  site.write("bare-1.dist-info/METADATA", "");
  EXPECT_THAT(python_packages_holding(
                  {site / "torch/lib/libc10.so", site / "nvidia/cu13/lib/libcublas.so.13", "/lib/libc.so.6"}),
              testing::UnorderedElementsAre(Package{"pypi", "torch", "2.11.0+cpu", ""},
                                            Package{"pypi", "nvidia-cublas", "13.1.0.3", ""}));
}

TEST(LinuxCpu, NoProcAndNoSysIsNoError) {
  const TempFolder root;
  EXPECT_EQ(count_usable_cores(root.path(), {0, 1, 2}), 3);
  EXPECT_EQ(read_cpu_model(root.path()).name, "");
}

TEST(LinuxCpu, FlagsAreMatchedWhole) {
  const TempFolder root;
  root.write("proc/cpuinfo",
             "model\t\t: 85\nmodel name\t: Some CPU @ 2GHz\nflags\t\t: fpu avx512_bf16 avx2 fma4 sme\n");
  EXPECT_EQ(read_cpu_model(root.path()).name, "Some CPU @ 2GHz");
  EXPECT_THAT(read_cpu_model(root.path()).instruction_sets, ElementsAre("avx2", "avx512_bf16"));

  root.write("proc/cpuinfo", "Features\t: fp asimd bf16 sme\nCPU implementer\t: 0x41\nCPU part\t: 0xd4f\n");
  EXPECT_EQ(read_cpu_model(root.path()).name, "Arm implementer 0x41 part 0xd4f");
  EXPECT_THAT(read_cpu_model(root.path()).instruction_sets, ElementsAre("asimd", "bf16", "sme"));
}

TEST(Inventory, AnInstalledProgramListsTheLibrariesThatItRunsWithAndTheHeadersThatItWasBuiltWith) {
  const TempFolder env;
  env.write("conda-meta/open-ssl-3.9-b1.json", R"({"files": ["lib/libcrypto.so.3"]})");
  env.write("conda-meta/mkl-2027-b1.json", R"({"files": ["lib/libmkl_avx2.so"]})");
  env.write("conda-meta/libidn2-2.3-b1.json", R"({"files": ["bin/idn2", "lib/libidn2.so.0.4"]})");
  env.write("conda-meta/cli11-1.0-b1.json", R"({"files": ["include/CLI.hpp", "lib/cmake/a.so.cmake"]})");
  env.write("conda-meta/python-3.13-b1.json", R"({"files": ["lib/libpython.so", "lib/x/libcrypto.so.3"]})");
  env.write("conda-meta/history", "");
  const std::vector<Package> built_with = {{"cargo", "mkl", "0.1", ""},
                                           {"conda", "cli11", "2.7", "b0"},
                                           {"conda", "mkl", "2026", "b0"},
                                           {"conda", "open-ssl", "3.6", "b0"}};
  EXPECT_THAT(packages_in_use(built_with, {env / "lib/libcrypto.so.3", env / "lib/libidn2.so.0.4"}),
              testing::UnorderedElementsAre(
                  built_with[0], built_with[1], Package{"conda", "mkl", "2027", "b1"},
                  Package{"conda", "open-ssl", "3.9", "b1"}, Package{"conda", "libidn2", "2.3", "b1"}));
  EXPECT_EQ(packages_in_use(built_with, {env / "no conda/lib/libcrypto.so.3"}), built_with);
}

TEST(Inventory, DescribesThisProgramAndHoldsNothingPrivate) {
  const Inventory inventory = take_inventory();
  EXPECT_GE(inventory.hardware.usable_cores, 1);
  EXPECT_LE(inventory.hardware.usable_cores, inventory.hardware.logical_cores);
  EXPECT_GT(inventory.hardware.memory_bytes, 1U << 28U);
  EXPECT_THAT(inventory.software.libraries, Contains(testing::StartsWith("libcrypto.")));
  EXPECT_THAT(inventory.software.packages, Contains(Field(&Package::name, "tokenizers")));
  EXPECT_THAT(inventory.software.compiler, testing::ContainsRegex("[A-Za-z]+ [0-9]+"));
  EXPECT_THAT(dump_compact(inventory.software), testing::Not(testing::HasSubstr("/")));
  EXPECT_EQ(Redactor().json(inventory), Json(inventory));
  EXPECT_EQ(Json(inventory).get<Inventory>().software, inventory.software);
}

}  // namespace
}  // namespace assay
