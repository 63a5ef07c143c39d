package(default_visibility = ["//:engine_users"])

cc_library(
    name = "work",
    srcs = ["work.cc"],
    hdrs = ["work.h"],
    deps = ["//graph_engine/ops:operator"],
)

cc_test(
    name = "work_test",
    size = "small",
    srcs = ["work_test.cc"],
    deps = [
        ":work",
        "//graph_engine:model",
        "//graph_engine/executor:observer",
        "//graph_engine/testing:graphs",
        "//graph_engine/testing:operators",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
