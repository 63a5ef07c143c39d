[
    sh_test(
        name = file.removesuffix(".py"),
        size = "small",
        srcs = ["run.sh"],
        args = [
            "$(rootpath @sluice_bindings//:python)",
            "$(rootpath //tools/python_package:cp311)",
            "$(rootpath " + file + ")",
        ],
        data = [
            file,
            "graphs.py",
            "records.py",
            "//tools/python_package:cp311",
            "@sluice_bindings//:python",
        ],
        # A sanitizer's run-time library has to be in the interpreter itself.
        target_compatible_with = ["//third_party/toolchain:no_sanitizer"],
    )
    for file in glob(["*_test.py"])
]
