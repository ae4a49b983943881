"""Packs programs and their files into a tar archive."""

def _dist_impl(ctx):
    folders = {}
    for target, folder in ctx.attr.folders.items():
        for file in target.files.to_list():
            folders[file] = folder

    # The shared libraries that the program brings, such as Debian's cpuinfo.
    for file in ctx.attr.program[DefaultInfo].default_runfiles.files.to_list():
        if "_solib_" in file.path:
            folders[file] = "lib"

    paths = {file: folder + "/" + file.basename for file, folder in folders.items()}
    paths[ctx.executable.program] = ctx.attr.program_path

    archive = ctx.actions.declare_file(ctx.attr.root + ".tar.gz")
    arguments = ctx.actions.args().add(archive)
    for file, path in paths.items():
        arguments.add(file).add(ctx.attr.root + "/" + path)
    ctx.actions.run_shell(
        inputs = paths.keys(),
        outputs = [archive],
        arguments = [arguments],
        command = """
            set -eu
            archive=$1 stage=$(mktemp -d)
            trap 'rm -rf "$stage"' EXIT
            shift
            while [ $# -gt 0 ]; do
              case $2 in */bin/*) mode=755 ;; *) mode=644 ;; esac
              install -D -m $mode "$1" "$stage/$2"
              shift 2
            done
            tar --create --gzip --file "$archive" --directory "$stage" \
              --sort=name --mtime=@0 --owner=0 --group=0 "$(ls "$stage")"
        """,
        use_default_shell_env = True,
        mnemonic = "Dist",
    )
    return [DefaultInfo(files = depset([archive]), runfiles = ctx.runfiles([archive]))]

dist = rule(
    implementation = _dist_impl,
    attrs = {
        "folders": attr.label_keyed_string_dict(allow_files = True, doc = "Where each target's files go."),
        "program": attr.label(mandatory = True, executable = True, cfg = "target"),
        "program_path": attr.string(mandatory = True),
        "root": attr.string(mandatory = True, doc = "The archive's name and its one folder."),
    },
)
