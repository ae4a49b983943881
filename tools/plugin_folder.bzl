"""Gathers plugins in one folder, where a loader's search path can find them."""

def _plugin_folder_impl(ctx):
    links = []
    for plugin in ctx.files.plugins:
        link = ctx.actions.declare_file(ctx.attr.folder + "/" + plugin.basename)
        ctx.actions.symlink(output = link, target_file = plugin)
        links.append(link)
    return [DefaultInfo(files = depset(links), runfiles = ctx.runfiles(links))]

plugin_folder = rule(
    implementation = _plugin_folder_impl,
    attrs = {
        "folder": attr.string(mandatory = True, doc = "Relative to the package."),
        "plugins": attr.label_list(allow_files = [".so"]),
    },
)
