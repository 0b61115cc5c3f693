// One line a command, in the order of --help. COMMAND(run) stands for `Command run_command()` in commands/run.cpp.

// Scenarios.
COMMAND(list)
COMMAND(show)

// Runs.
COMMAND(run)
COMMAND(playground)
COMMAND(compare)
COMMAND(check)

// Failures.
COMMAND(hunt)
COMMAND(shrink)
COMMAND(explain)
COMMAND(trace)

// Designs.
COMMAND(sweep)
COMMAND(risk)
COMMAND(merge)
COMMAND(advise)
COMMAND(audit)

// Reference.
COMMAND(settings)
