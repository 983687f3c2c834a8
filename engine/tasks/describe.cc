#include "engine/tasks/plan_graph.h"
#include "engine/tasks/tasks.h"

namespace millrace {

void RunDescribe(TaskContext& context) {
  const mr::internal::Definition& job = context.job();
  // Some mistakes show only in the whole graph, or in a loop's second turn.
  if (!context.task().describe().skip_checks()) PlanGraph(context);
  proto::Description& description = *context.result().mutable_description();
  description.set_summary(job.summary);
  description.set_plan_reads_files(job.input.lines_per_split > 0 || job.surveys != 0);
  description.set_reads_encodings(true);
  description.set_reads_objects(true);
  for (const auto& [name, help] : job.inputs) {
    proto::Description::Input& input = *description.add_inputs();
    input.set_name(name);
    input.set_help(help);
  }
  for (const auto& [name, fallback, help, is_flag] : job.parameters) {
    proto::Description::Parameter& parameter = *description.add_parameters();
    parameter.set_name(name);
    parameter.set_fallback(fallback);
    parameter.set_help(help);
    parameter.set_is_flag(is_flag);
  }
}

}  // namespace millrace
