"""A C++ constant that changes whenever the source of some libraries does."""

_SourcesInfo = provider("The files of a library and of all that it depends on.", fields = ["files"])

def _sources_impl(target, ctx):
    # The locks stand for other repositories.
    if target.label.workspace_name:
        return [_SourcesInfo(files = depset())]
    files = []
    for attribute in ["srcs", "hdrs", "textual_hdrs"]:
        files += getattr(ctx.rule.files, attribute, [])
    below = [dep[_SourcesInfo].files for dep in getattr(ctx.rule.attr, "deps", [])]
    return [_SourcesInfo(files = depset(files, transitive = below))]

_sources = aspect(implementation = _sources_impl, attr_aspects = ["deps"])

_COMMAND = """
set -euo pipefail
hash=$(sha256sum "${@:4}" | cut -c1-64 | sha256sum | cut -c1-64)
printf 'namespace %s {\\nextern const char %s[] = "%s";\\n}\\n' "$2" "$3" "$hash" >"$1"
"""

def _source_hash_impl(ctx):
    files = depset(ctx.files.srcs, transitive = [dep[_SourcesInfo].files for dep in ctx.attr.deps])
    out = ctx.actions.declare_file(ctx.label.name + ".cc")
    ctx.actions.run_shell(
        inputs = files,
        outputs = [out],
        arguments = [out.path, ctx.attr.namespace, ctx.attr.constant] +
                    sorted([file.path for file in files.to_list()]),
        command = _COMMAND,
        mnemonic = "SourceHash",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([out]))]

source_hash = rule(
    doc = "Writes NAME.cc, which defines the SHA-256 of `srcs` and the sources of `deps` as a string.",
    implementation = _source_hash_impl,
    attrs = {
        "constant": attr.string(mandatory = True),
        "deps": attr.label_list(aspects = [_sources], doc = "With all that they depend on."),
        "namespace": attr.string(mandatory = True),
        "srcs": attr.label_list(allow_files = True),
    },
)
