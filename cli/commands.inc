// One line a command, in the order of --help. COMMAND(run) stands for `Command run_command()` in cli/run.cpp.

// Scenarios.
COMMAND(list)
COMMAND(show)

// Runs.
COMMAND(run)

// Failures.

// Designs.

// Reference.
COMMAND(settings)
