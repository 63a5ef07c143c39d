package(default_testonly = True)

cc_library(
    name = "read_any",
    srcs = ["read_any.cc"],
    hdrs = ["read_any.h"],
    deps = [
        "//debugger/core:tensors",
        "//graph_engine/trace:dump_name",
        "//runtime/tensor:npy",
        "//third_party:absl",
        "//third_party:glog",
    ],
)

# They are guided by coverage only with --config=fuzz.
[cc_binary(
    name = name + "_fuzzer",
    srcs = ["fuzzer.cc"],
    linkopts = ["-fsanitize=fuzzer"],
    local_defines = ["SLUICE_FUZZED=" + subject],
    deps = [":read_any"],
) for name, subject in [
    ("dump_name", "kDumpName"),
    ("npy", "kNpy"),
    ("slice", "kSlice"),
]]

cc_test(
    name = "mutation_test",
    size = "small",
    srcs = ["mutation_test.cc"],
    deps = [
        ":read_any",
        "//runtime/testing:random",
        "//runtime/testing:test",
    ],
)
