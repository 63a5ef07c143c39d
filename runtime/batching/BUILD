package(default_visibility = ["//:runtime_users"])

cc_library(
    name = "clock",
    srcs = ["clock.cc"],
    hdrs = ["clock.h"],
)

cc_library(
    name = "priority_pool",
    srcs = ["priority_pool.cc"],
    hdrs = ["priority_pool.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "predictor",
    hdrs = ["predictor.h"],
    deps = [
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "executor",
    srcs = [
        "batch.cc",
        "executor.cc",
        "job_queue.cc",
        "rows.cc",
        "sequencer.cc",
    ],
    hdrs = [
        "batch.h",
        "cost_model.h",
        "executor.h",
        "job.h",
        "job_queue.h",
        "rows.h",
        "sequencer.h",
    ],
    deps = [
        ":clock",
        ":predictor",
        ":priority_pool",
        "//runtime/base:status",
        "//runtime/spans",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "batching",
    srcs = [
        "infer_server.cc",
        "layout.cc",
        "session.cc",
        "shared_executor.cc",
        "shared_executor.h",
        "stages.cc",
        "stages.h",
        "statistics.cc",
    ],
    hdrs = [
        "infer_server.h",
        "layout.h",
        "session.h",
        "session_desc.h",
        "statistics.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":clock",
        ":executor",
        ":predictor",
        ":priority_pool",
        "//runtime/base:status",
        "//runtime/spans",
        "//runtime/tensor",
        "//runtime/threads",
        "//third_party:absl",
    ],
)

cc_library(
    name = "testing",
    testonly = True,
    hdrs = ["testing.h"],
    deps = [
        ":clock",
        ":predictor",
        "//runtime/base:status",
    ],
)

cc_test(
    name = "batching_test",
    size = "small",
    srcs = [
        "executor_test.cc",
        "session_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":batching",
        ":executor",
        ":testing",
        "//runtime/testing:random",
        "//runtime/testing:test",
    ],
)
