"""Rules that pack binaries with private copies of their shared libraries. bundle.py says why."""

def _tool(label):
    return attr.label(default = Label(label), allow_single_file = True)

_TOOLS = {
    "_bundle": _tool("//tools/python_package:bundle.py"),
    "_patchelf": _tool("@sluice_bindings//:env/bin/patchelf"),
    "_python": _tool("@sluice_bindings//:python"),
}

def _run(ctx, folders, arguments, inputs, output):
    common = ["-I", "-B", ctx.file._bundle.path, "--patchelf", ctx.file._patchelf.path]
    ctx.actions.run(
        executable = ctx.file._python,
        arguments = common + ["--folder=" + folder.path for folder in folders] + arguments,
        inputs = inputs + [ctx.file._bundle, ctx.file._patchelf],
        outputs = [output],
        mnemonic = "Bundle",
    )
    return [DefaultInfo(files = depset([output]))]

def _private_libraries_impl(ctx):
    by_name = {
        file.basename: file
        for binary in ctx.attr.binaries
        for file in binary[DefaultInfo].default_runfiles.files.to_list()
        if "/_solib_" in file.path
    }

    # Sorted, so that a new order of dependencies is no reason to run again.
    files = [ctx.file._nm, ctx.file._strip] + [by_name[name] for name in sorted(by_name)]
    folder = ctx.actions.declare_directory(ctx.label.name)
    arguments = ["isolate"] + [file.path for file in files]
    return _run(ctx, ctx.files.base + [folder], arguments, files + ctx.files.base, folder)

private_libraries = rule(
    doc = "A folder with private copies of the libraries of `binaries`, which it does not build.",
    implementation = _private_libraries_impl,
    attrs = _TOOLS | {
        "base": attr.label(doc = "Copies to share. With these, no further symbol is renamed."),
        "binaries": attr.label_list(mandatory = True),
        "_nm": _tool("@sluice_toolchain//:env/bin/llvm-nm"),
        "_strip": _tool("@sluice_toolchain//:env/bin/llvm-strip"),
    },
)

def _bundle_impl(ctx):
    archive = ctx.actions.declare_file(ctx.label.name + ".zip")
    arguments = ["pack", archive.path]
    for binary, path in ctx.attr.binaries.items():
        arguments.append("--binary=" + path + "=" + binary.files.to_list()[0].path)
    for file in ctx.files.srcs:
        arguments.append("--file=" + file.path.rpartition("/src/")[2] + "=" + file.path)
    for file in ctx.files.notices:
        arguments.append("--file=sluice/" + file.owner.name + "=" + file.path)
    inputs = ctx.files.srcs + ctx.files.notices + ctx.files.binaries + ctx.files.libraries
    return _run(ctx, ctx.files.libraries, arguments, inputs, archive)

bundle = rule(
    doc = "NAME.zip, to be unpacked into a folder on Python's module path.",
    implementation = _bundle_impl,
    attrs = _TOOLS | {
        "binaries": attr.label_keyed_string_dict(doc = "Each one's place in the archive."),
        "libraries": attr.label_list(mandatory = True, doc = "A base comes first."),
        "notices": attr.label_list(allow_files = True, doc = "Licences. Each keeps its path in its package."),
        "srcs": attr.label_list(allow_files = True, doc = "Files under src/."),
    },
)
