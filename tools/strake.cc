// The `strake` command line. Each command is in tools/cli.

#include "strake/tools/cli/backends_command.h"
#include "strake/tools/cli/command.h"
#include "strake/tools/cli/conformance_command.h"
#include "strake/tools/cli/convert_command.h"
#include "strake/tools/cli/image_command.h"
#include "strake/tools/cli/layout_command.h"
#include "strake/tools/cli/platform_command.h"
#include "strake/tools/cli/run_command.h"
#include "strake/tools/cli/tensors_command.h"

int main(int argc, char** argv) {
  namespace cli = strake::cli;
  return cli::Main({.name = "strake",
                    .summary = "Platforms, layouts, backends and models.",
                    .example = "strake platform show host",
                    .subcommands =
                        {
                            cli::PlatformCommand(),
                            cli::LayoutCommand(),
                            cli::TensorsCommand(),
                            cli::ConvertCommand(),
                            cli::ImageCommand(),
                            cli::BackendsCommand(),
                            cli::ConformanceCommand(),
                            cli::RunModelCommand(),
                        },
                    .version = "strake 0.2.0"},
                   argc, argv);
}
