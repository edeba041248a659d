// What a route's `prefix` says: whether it calls ssh or srun, and which words are whose.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace assay {

inline constexpr int kSshFailed = 255;  // ssh's exit code for a failure of its own

struct SshCall {
  std::vector<std::string> client;  // all that runs here, without a "--": wrappers, ssh, options, destination
  std::vector<std::string> remote;  // the rest, which the far side's shell gets
  std::string host;
  std::string user;  // empty unless the prefix gives it
  bool has_password_helper = false;
};

// OpenSSH's client, as the first word or behind a wrapper such as `env`; not `gcloud compute ssh`.
std::optional<SshCall> find_ssh(std::span<const std::string> prefix);

// The place of srun among `words`.
std::optional<std::size_t> find_srun(std::span<const std::string> words);

struct SrunRequest {
  bool has_gpu = false;
  bool is_exclusive = false;
};

// What the prefix's srun, here or behind ssh, asks to have to itself.
SrunRequest srun_request(std::span<const std::string> prefix);

// ssh's options are left out, and each host, node, account and user becomes a placeholder.
std::vector<std::string> hide_names(std::span<const std::string> prefix);

}  // namespace assay
