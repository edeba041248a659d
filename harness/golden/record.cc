#include "harness/golden/record.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <system_error>
#include <utility>

#include "harness/analysis/differing_keys.h"
#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/golden/compare.h"
#include "harness/golden/weak_inputs.h"

namespace assay {
namespace {

// An empty file, as mktemp leaves it, counts as absent.
bool has_content(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error) && !(fs::is_regular_file(path, error) && fs::is_empty(path, error));
}

GoldenFile open_or_start(const RecordOptions& options) {
  if (options.out.filename().empty()) throw InputError("--out needs the name of a file");
  GoldenFile file{.path = options.out, .steps = options.steps.value_or(kDefaultGoldenSteps)};
  if (has_content(options.out)) {
    file = read_golden_file(options.out);
    require_recipe(file);
  }
  if (options.steps && *options.steps != file.steps) {
    throw InputError("{} holds {} tokens for each input; leave --steps out, or record another file",
                     file.path.string(), file.steps);
  }
  file.dtype = choose_dtype(file, options.matrix);
  return file;
}

// Empty for a new file with the default recipe, which depends on what the loaded model takes.
std::vector<Prompt> settle_recipe(GoldenFile& file, Recipe given, const ModelText& text) {
  if (file.recipe.empty()) {
    file.recipe = std::move(given);
  } else if (!given.empty()) {
    build_prompts(given, text);
    if (!same_inputs(given, file.recipe)) {
      throw InputError("{} was recorded with other inputs; leave --inputs out, or record another file",
                       file.path.string());
    }
  }
  return build_prompts(file.recipe, text);
}

void settle_model(GoldenFile& file, const Matrix& matrix) {
  matrix.require_vouched();
  const GoldenModel model = matrix.describe_model();
  if (!file.model) file.model = model;
  const std::vector<std::string> differing = differing_keys(file.model->files, model.files);
  if (!differing.empty()) {
    throw InputError("{} was recorded with other weights (see {}); record this model in another file",
                     file.path.string(), fmt::join(differing, ", "));
  }
}

void write(const GoldenFile& file, const std::vector<GoldenEntry>& entries) {
  // Machines that share a folder may record at the same time.
  if ((has_content(file.path) ? read_json_file(file.path) : Json()) != file.document) {
    throw EnvironmentError("{} changed during the recording, and was left so; record again",
                           file.path.string());
  }
  make_folders(file.path.parent_path());
  write_file_atomically(fs::is_symlink(file.path) ? fs::weakly_canonical(file.path) : file.path,
                        golden_file_text(file, entries));
}

}  // namespace

Recording record_golden(const RecordOptions& options, Observer& observer) {
  GoldenFile file = open_or_start(options);
  Recipe given = options.inputs ? read_inputs_file(*options.inputs) : Recipe();
  Matrix matrix(file, options.matrix, observer);
  std::vector<Prompt> prompts = settle_recipe(file, std::move(given), matrix.text());

  Recording recording;
  std::vector<Configuration> wanted;
  std::vector<std::string> kept;
  for (const Configuration& configuration : matrix.configurations()) {
    if (options.update || file.find(configuration) == nullptr) {
      wanted.push_back(configuration);
    } else {
      kept.push_back(configuration.name());
      recording.skipped.push_back({configuration, "the file has it, and only --update replaces an entry"});
    }
  }
  if (wanted.empty()) {
    throw InputError("{} already has {}; give --update to replace, or --label to add this machine's own",
                     file.path.string(), fmt::join(kept, ", "));
  }

  std::vector<GoldenEntry> entries;
  const std::vector<Skipped> refused = matrix.for_each(wanted, [&] {
    settle_model(file, matrix);
    if (file.recipe.empty())
      prompts = settle_recipe(file, default_recipe(matrix.media_support()), matrix.text());
    if (file.inputs.empty())
      std::ranges::transform(file.recipe, std::back_inserter(file.inputs), &GoldenInput::name);
    entries.push_back(matrix.run(file.recipe, prompts, file.steps));
    recording.recorded.push_back(entries.back().configuration);
    if (entries.size() == 1) recording.warnings = find_weak_inputs(file, prompts, entries.back(), matrix);
  });
  recording.skipped.insert(recording.skipped.end(), refused.begin(), refused.end());
  if (file.dtype != "float32" && !file.rounding) file.rounding = matrix.measure_rounding(file, prompts);
  write(file, entries);
  return recording;
}

}  // namespace assay
