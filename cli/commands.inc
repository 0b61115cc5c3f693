// One line a command, in the order of --help. COMMAND(run) stands for `Command run_command()` in cli/run.cpp.

// Scenarios.
COMMAND(list)
COMMAND(show)

// Runs.
COMMAND(run)

// Failures.
COMMAND(hunt)
COMMAND(shrink)
COMMAND(explain)
COMMAND(trace)

// Designs.

// Reference.
COMMAND(settings)
