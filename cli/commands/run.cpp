#include "scenarios/run/run.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/debug/trace/trace.hpp"
#include "analysis/report/result_json.hpp"
#include "analysis/story/story.hpp"
#include "cli/files.hpp"
#include "cli/options.hpp"
#include "cli/pictures.hpp"
#include "cli/save.hpp"
#include "cli/terminal.hpp"

namespace locksim::cli {
namespace {

constexpr Flag run_trace{
    .name = "--trace", .value = "FILE", .help = "Write every event, as JSON Lines.", .output = true};
constexpr Flag run_save{.name = "--save",
                        .value = "FILE",
                        .help = "Write a self-contained scenario file that replays this run.",
                        .output = true};

std::vector<Flag> run_flags() {
  return with_picture_flags({flags::scenario, flags::protocol, flags::seed, flags::set, flags::json,
                             run_trace, run_save, flags::max_events});
}

// The elections won from time zero on.
class LeaderList : public sim::Observer {
 public:
  explicit LeaderList(const Plan& plan) : plan_(&plan) {}

  void on_record(const sim::Record& record) override {
    const auto* elected = record.payload.get_if<facts::LeaderElected>();
    if (elected == nullptr || record.at < TrueTime()) return;
    json_.push_back(
        {{"server", plan_->name(record.node)}, {"term", elected->term}, {"at_s", seconds(record.at)}});
  }
  const nlohmann::ordered_json& json() const { return json_; }

 private:
  const Plan* plan_;
  nlohmann::ordered_json json_ = nlohmann::ordered_json::array();
};

Result evaluate_and_trace(const Arguments& arguments, const Plan& plan, std::uint64_t seed,
                          RunOptions options) {
  ProgressBar bar(1, "");
  if (!takes_standard_output(arguments, run_flags())) options.progress = bar.part_of_a_step();
  if (!arguments.has(run_trace)) return evaluate(plan, seed, options);
  OutputFile file(arguments.text(run_trace));
  TraceWriter writer(plan, [&file](std::string_view line) { file.write(line); });
  options.observers.push_back(&writer);
  Result result = evaluate(plan, seed, options);
  file.commit();
  return result;
}

// A flag that repeats what the file says overrides nothing.
bool is_replay(const Arguments& arguments, const Source& source, const Plan& plan, std::uint64_t seed) {
  const Arguments none(arguments.program(), {}, arguments.registry());
  return source.scenario.saved && source.overrides.empty() && seed == chosen_seed(none, source.scenario) &&
         plan.protocol == &chosen_protocol(none, source.scenario);
}

std::string replay_failure(const Source& source, const Result& result) {
  const SavedRun& saved = *source.scenario.saved;
  return fmt::format(
      "{} did not replay: it was saved by model {} with digest {}, and model {} gives {}.\n{}", source.name,
      saved.model, saved.digest, model_version, digest_text(result.digest),
      saved.model == model_version
          ? "The models are the same, so the file was probably edited; remove its [saved] table."
          : "The models have been corrected since, and the release that saved it replays it exactly. "
            "\"Changes "
            "from model 1\" in docs/etcd.md, docs/redlock.md and docs/zookeeper.md says which runs differ.");
}

Exit run_once(const Arguments& arguments) {
  const Source source = load_scenario(arguments);
  const protocols::Protocol& protocol = chosen_protocol(arguments, source.scenario);
  const std::uint64_t seed = chosen_seed(arguments, source.scenario);
  const Plan plan = make_plan(source.scenario, protocol);
  const std::string reproduce = reproduce_command(arguments, source, protocol.name, seed);

  const bool as_json = arguments.has(flags::json);
  const bool as_story = !as_json && !takes_standard_output(arguments, run_flags());
  RunOptions options{.history = as_json, .limits = chosen_limits(arguments)};
  std::optional<Story> story;
  if (as_story) options.observers.push_back(&story.emplace(plan));
  LeaderList leaders(plan);
  if (as_json) options.observers.push_back(&leaders);
  const Result result = evaluate_and_trace(arguments, plan, seed, options);
  write_pictures(arguments, source, plan, seed);

  if (arguments.has(run_save)) {
    save_run(arguments.text(run_save), source.scenario, protocol, result, arguments.registry());
  }
  const bool replay = is_replay(arguments, source, plan, seed);
  const bool differs = replay && source.scenario.saved->digest != digest_text(result.digest);
  if (as_json) {
    nlohmann::ordered_json json = result_json(plan, result);
    json["leaders"] = leaders.json();
    json["reproduce"] = reproduce;
    if (replay) json["replayed"] = !differs;
    print(json.dump(2) + "\n");
  } else if (as_story) {
    const std::string explain = reproduce_command(arguments, source, protocol.name, seed, {}, "explain");
    print(story->text(result, {reproduce, explain, screen(), options.limits}));
    if (replay && !differs) print("The saved run replayed exactly.\n");
  }
  if (differs) warn(replay_failure(source, result));
  return differs ? Exit::unmet : Exit::done;
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "Play one run: what happened, the verdicts and the metrics.",
          .details =
              "A file written by --save is replayed. If its digest then differs, and no flag overrode the "
              "file, the exit status is 1. A FILE of - is standard output.",
          .example =
              "locksim run gc-pause --protocol etcd --seed 7\n"
              "locksim run gc-pause --set resource.guard=version --save guarded.toml",
          .flags = run_flags(),
          .run = run_once};
}

}  // namespace locksim::cli
