package(default_visibility = ["//:engine_users"])

cc_library(
    name = "observer",
    hdrs = ["observer.h"],
    deps = [
        "//graph_engine/ops:operator",
        "//graph_engine/plan",
    ],
)

cc_library(
    name = "executor",
    srcs = [
        "executor.cc",
        "results.cc",
    ],
    hdrs = [
        "binding_cache.h",
        "executor.h",
        "memory_budget.h",
        "result_memory.h",
    ],
    deps = [
        ":observer",
        "//graph_engine/plan",
        "//graph_engine/plan:binding",
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/threads",
        "//third_party:absl",
    ],
)
