"""Rules that pack a binary with private copies of its shared libraries. bundle.py says why."""

def _tool(label):
    return attr.label(default = Label(label), allow_single_file = True)

_TOOLS = {
    "_bundle": _tool("//tools/python_package:bundle.py"),
    "_patchelf": _tool("@sluice_bindings//:env/bin/patchelf"),
    "_python": _tool("@sluice_bindings//:python"),
}

def _run(ctx, folder, arguments, inputs, output):
    common = ["-I", "-B", ctx.file._bundle.path, "--patchelf", ctx.file._patchelf.path]
    ctx.actions.run(
        executable = ctx.file._python,
        arguments = common + ["--folder", folder.path] + arguments,
        inputs = inputs + [ctx.file._bundle, ctx.file._patchelf],
        outputs = [output],
        mnemonic = "Bundle",
    )
    return [DefaultInfo(files = depset([output]))]

def _private_libraries_impl(ctx):
    libraries = {
        file.basename: file
        for binary in ctx.attr.binaries
        for file in binary[DefaultInfo].default_runfiles.files.to_list()
        if "/_solib_" in file.path
    }.values()
    folder = ctx.actions.declare_directory(ctx.label.name)
    arguments = ["isolate", ctx.file._nm.path] + [file.path for file in libraries]
    return _run(ctx, folder, arguments, libraries + [ctx.file._nm], folder)

private_libraries = rule(
    doc = "A folder with private copies of the libraries of `binaries`, which it does not build.",
    implementation = _private_libraries_impl,
    attrs = _TOOLS | {
        "binaries": attr.label_list(mandatory = True),
        "_nm": _tool("@sluice_toolchain//:env/bin/llvm-nm"),
    },
)

def _bundle_impl(ctx):
    archive = ctx.actions.declare_file(ctx.label.name + ".zip")
    arguments = ["pack", archive.path, ctx.attr.path + "=" + ctx.file.binary.path]
    arguments += [file.path.rpartition("/src/")[2] + "=" + file.path for file in ctx.files.srcs]
    inputs = ctx.files.srcs + [ctx.file.binary, ctx.file.libraries]
    return _run(ctx, ctx.file.libraries, arguments, inputs, archive)

bundle = rule(
    doc = "NAME.zip, to be unpacked into a folder on Python's module path.",
    implementation = _bundle_impl,
    attrs = _TOOLS | {
        "binary": attr.label(mandatory = True, allow_single_file = True),
        "libraries": attr.label(mandatory = True, allow_single_file = True),
        "path": attr.string(mandatory = True, doc = "The binary's place in the archive."),
        "srcs": attr.label_list(allow_files = True, doc = "Files under src/."),
    },
)
