package(default_visibility = ["//:engine_users"])

cc_library(
    name = "timeline",
    hdrs = ["timeline.h"],
    deps = [
        "//graph_engine:model_options",
        "//graph_engine/executor:observer",
        "//graph_engine/plan",
        "//third_party:absl",
    ],
)
