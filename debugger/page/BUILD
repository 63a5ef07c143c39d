package(default_visibility = ["//debugger:__subpackages__"])

exports_files([
    "package.json",
    "package-lock.json",
])

genrule(
    name = "files_generate",
    srcs = glob(
        ["src/**"],
        exclude = ["**/*.test.ts"],
    ) + [
        "bundle.ts",
        "package.json",
        "@sluice_web//:modules",
        "@sluice_web//:package.json",
    ],
    outs = ["files.inc"],
    cmd = " ".join([
        "$(location @sluice_web//:env/bin/node) --preserve-symlinks-main $(location bundle.ts)",
        "$$(dirname $(location @sluice_web//:package.json))/node_modules $@",
    ]),
    tools = ["@sluice_web//:env/bin/node"],
    visibility = ["//visibility:private"],
)

cc_library(
    name = "page",
    srcs = [
        "files.cc",
        "files.inc",
    ],
    hdrs = ["files.h"],
    deps = ["//runtime/net:http"],
)
