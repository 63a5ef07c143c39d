genrule(
    name = "sluice_tar",
    srcs = [
        "archive.py",
        "//tools/python_package:program",
    ],
    outs = ["sluice.tar.gz"],
    cmd = " ".join([
        "$(location @sluice_bindings//:python) -I -B $(location archive.py)",
        "$(location //tools/python_package:program) $@",
    ]),
    tools = ["@sluice_bindings//:python"],
    visibility = ["//visibility:public"],
)

sh_test(
    name = "archive_test",
    size = "small",
    srcs = ["archive_test.sh"],
    args = ["$(rootpath :sluice_tar)"],
    data = [
        ":sluice_tar",
        "//tools/examples/digits",
    ],
    # A sanitizer's run-time library is not shipped.
    target_compatible_with = ["//third_party/toolchain:no_sanitizer"],
)
