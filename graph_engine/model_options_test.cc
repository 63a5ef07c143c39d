#include "graph_engine/model_options.h"

#include <vector>

#include "graph_engine/input_shapes.h"
#include "graph_engine/plan/plan.h"
#include "graph_engine/runner.h"
#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/networks.h"
#include "runtime/base/file.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using testing::ElementsAre;
using Settings = std::map<std::string, std::string>;

constexpr std::string_view kTwoInputs = R"(graph(b: float32[n,3,h,w], a: float32[n,k]) {
  x = Neg(b)
  y = Neg(a)
  return x, y })";

absl::StatusOr<ModelOptions> Parse(const Settings& settings) {
  ModelOptions options;
  for (const auto& [key, value] : settings) SLUICE_RETURN_IF_ERROR(options.Set(key, value));
  SLUICE_RETURN_IF_ERROR(options.Check());
  return options;
}

absl::StatusOr<Model> Compile(const Settings& settings, std::string_view text = kTwoInputs) {
  SLUICE_ASSIGN_OR_RETURN(const ModelOptions options, Parse(settings));
  return TestModel(text, options);
}

std::string FileOf(std::string_view text) {
  const std::string path = TestDirectory() + "/file.json";
  EXPECT_OK(WriteFileAtomically(path, text));
  return path;
}

absl::StatusOr<std::vector<std::string>> SwitchedOff(std::string_view file) {
  SLUICE_ASSIGN_OR_RETURN(ModelOptions options, Parse({{"ge.fusionSwitchFile", FileOf(file)}}));
  return options.disabled_passes;
}

TEST(OptionsTest, ABadValueIsRefusedUnderItsKey) {
  const std::string kCases[][3] = {
      {"ge.exec.dumpStep", "5-2", "such as 0|5|10-20"},
      {"ge.exec.dumpMode", "both", "input, output or all"},
      {"ge.exec.enableDumpDebug", "1", "overflow"},
      {"ge.exec.profilingMode", "2", "expected 0 or 1"},
      {"ge.exec.profilingOptions", "trace.json", "expected JSON"},
      {"ge.exec.profilingOptions", R"({"outptu": "a"})", "found 'outptu'"},
      {"ge.exec.profilingOptions", R"({"output": 1})", "output: expected text, found 1"},
      {"ge.exec.profilingOptions", R"({"task_trace": "yes"})", "task_trace: expected"},
      {"ge.op_compiler_cache_mode", "enable", "ge.graph_compiler_cache_dir"},
      {"ge.exec.deviceId", "1", "the only device"},
      {"ge.exec.precision_mode", "force_fp16", "no kernel computes in float16"},
      {"ge.exec.precision_mode", "fast", "expected a mode"},
      {"ge.exec.jobId", std::string(129, 'j'), "at most 128 characters"},
      {"ge.graphRunMode", "2", "expected 0 or 1"},
      {"ge.graphMemoryMaxSize", "5GB", "a number of bytes"},
      {"ge.graphMemoryMaxSize", "4294967296*4294967296", "a number of bytes"},
      {"ge.variableMemoryMaxSize", "257*1024*1024*1024", "at most 256 GiB"},
      {"ge.inputShape", "1,2", "a name and sizes"},
      {"ge.inputShape", "a:1,-2", "a name and sizes"},
      {"ge.inputShape", "a:1;a:2", "'a' is given twice"},
      {"input_shape_range", "a:[3~2]", "expected ranges"},
      {"input_shape_range", "a:[1],[2]", "expected ranges"},
      {"input_shape_range", "[1],", "expected ranges"},
      {"input_shape_range", "a:[1];[2]", "for every range or for none"},
      {"ge.dynamicBatchSize", "4", "expected 2 to 100 gears"},
      {"ge.dynamicBatchSize", "0,1", "positive sizes"},
      {"ge.dynamicBatchSize", "1,2,1", "gear 1 is given twice"},
      {"ge.dynamicImageSize", "1,2,3;4,5,6", "2 sizes in each gear"},
      {"ge.dynamicDims", "1;2,3", "1 sizes in each gear"},
      {"ge.outputNodeName", "a;;b", "expected names"},
      {"ge.outputDatatype", "y:INT4", "FP32, FP16 or UINT8"},
      {"sluice.threads", "0", "expected 1 to 1024"},
      {"ge.unheardOf", "", "expected an option ("},
  };
  for (const auto& [key, value, reason] : kCases) {
    EXPECT_THAT(Parse({{key, value}}), testing::AllOf(IsError(key), IsError(reason)));
  }
  EXPECT_THAT(Parse({{"ge.dynamicBatchSize", "1,2"}, {"ge.dynamicDims", "1;2"}}),
              IsError("cannot be set together with ge.dynamicBatchSize"));
}

TEST(OptionsTest, WhatDoesNotShapeThePlanIsNotCanonical) {
  ASSERT_OK_AND_ASSIGN(const ModelOptions options,
                       Parse({{"ge.exec.enableDump", "0"},
                              {"ge.exec.dumpPath", ""},
                              {"ge.exec.profilingMode", "false"},
                              {"ge.op_compiler_cache_mode", "disable"},
                              {"ge.exec.precision_mode", "allow_fp32_to_fp16"},
                              {"ge.exec.variable_acc", "True"},
                              {"ge.exec.jobId", std::string(128, 'j')},
                              {"ge.graphMemoryMaxSize", "5 * 1024"},
                              {"ge.graph_key", "key"},
                              {"sluice.threads", "3"}}));
  EXPECT_EQ(options.graph_memory_limit, 5120);
  EXPECT_EQ(options.threads, 3);
  EXPECT_EQ(options.Canonical(), Settings());
}

TEST(OptionsTest, TheCanonicalFormReadsBackAsItself) {
  ASSERT_OK_AND_ASSIGN(
      ModelOptions options,
      Parse({{"input_shape", "m:2; z:0:-1,3 ; s:; a:-1;"},
             {"input_shape_range", "[1~20, 3,-1],[2~-1],[]"},
             {"ge.dynamicDims", "1,2;3,4;"},
             {"ge.outputDatatype", "n:0:UINT8;FP16"},
             {"ge.exec.precision_mode", "allow_mix_precision"},
             {"ge.fusionSwitchFile", FileOf(R"({"Switch": {"UBFusion": {"ALL": "off"}}})")},
             {"sluice.disable_passes", "use_linear,fuse_attention"}}));
  options.outputs = {"y", "a;b\\", " c d "};
  const Settings expected = {{"ge.inputShape", "z:0:-1,3;a:-1;m:2;s:"},
                             {"ge.exec.dataInputsShapeRange", "[1~20,3,-1];[2~-1];[]"},
                             {"ge.dynamicDims", "1,2;3,4"},
                             {"ge.outputDatatype", "FP16;n:0:UINT8"},
                             {"ge.outputNodeName", R"(y;a\;b\\;\ c\ d\ )"},
                             {"ge.exec.precision_mode", "allow_mix_precision"},
                             {"sluice.disable_passes", "fuse_attention,fuse_epilogues,use_linear"}};
  EXPECT_EQ(options.Canonical(), expected);
  ASSERT_OK_AND_ASSIGN(const ModelOptions again, Parse(expected));
  EXPECT_EQ(again.Canonical(), expected);
  EXPECT_EQ(again.outputs, options.outputs);
}

TEST(RangeTest, EveryRunMustLieInTheRanges) {
  for (const char* ranges : {"b:[1~4,3,8,-1];a:[-1,2~3]", "[1~4,3,8,-1],[-1,2~3]"}) {
    ASSERT_OK_AND_ASSIGN(const Model model, Compile({{"input_shape_range", ranges}}));
    EXPECT_EQ(model.inputs()[0].type.ToString(), "float32[n,3,8,w]");
    Runner runner(model, ThreadPool::Serial());
    for (int64_t size : {2, 4, 3, 1, 4, 2}) {
      const auto outputs = runner.Run(RandomInputs(model, size));
      if (size == 2 || size == 3) {
        EXPECT_OK(outputs);
      } else {
        EXPECT_THAT(outputs, IsError("input 'a': expected a shape in the range [-1,2~3], found"));
      }
    }
  }
  EXPECT_THAT(Compile({{"input_shape_range", "b:[1,4~5,1,1]"}}), IsError("that suits [n,3,h,w]"));
  EXPECT_THAT(Compile({{"input_shape_range", "c:[1]"}}), IsError("expected an input (b, a)"));
  EXPECT_THAT(Compile({{"input_shape_range", "[1,3,1,1],[1,1],[1]"}}), IsError("at most 2 inputs"));
}

TEST(GearTest, EachKindFillsInItsSizes) {
  const std::string kCases[][4] = {
      {"ge.dynamicBatchSize", "1,2", "b:-1,3,4,5;a:-1,6", "[2,3,4,5][2,6]"},
      {"ge.dynamicImageSize", "1,1;7,8", "b:2,3,-1,-1;a:2,6", "[2,3,7,8][2,6]"},
      {"ge.dynamicDims", "1,1;7,8", "b:2,3,4,-1;a:2,-1", "[2,3,4,7][2,8]"},
      {"ge.dynamicDims", "1,1;7,8", "a:2,-1;b:2,3,4,-1", "[2,3,4,8][2,7]"},
  };
  for (const auto& [key, gears, shapes, last] : kCases) {
    ASSERT_OK_AND_ASSIGN(const Model model, Compile({{key, gears}, {"ge.inputShape", shapes}}));
    ASSERT_OK_AND_ASSIGN(const auto inputs, GearInputs(model.options(), model.inputs()));
    EXPECT_EQ(ShapeToString(inputs.at(1)[0].shape()) + ShapeToString(inputs[1][1].shape()), last);
    EXPECT_OK(RunOnce(model, RandomInputs(model, 9)));
  }
}

TEST(GearTest, GearsMustSuitTheInputs) {
  const std::string kCases[][4] = {
      {"ge.dynamicBatchSize", "1,2", "", "to have a -1 for each of its sizes, found 0"},
      {"ge.dynamicBatchSize", "1,2", "a:1,-1", "expected -1 as the first size only"},
      {"ge.dynamicBatchSize", "1,2", "a:-1,6", "input 'b' is left as float32[1,3,h,w]"},
      {"ge.dynamicImageSize", "1,1;2,2", "a:-1,-1", "expected [N,C,-1,-1] or [N,-1,-1,C]"},
      {"ge.dynamicDims", "1;2", "a:-1,-1", "a -1 for each of its sizes, found 2"},
      {"ge.dynamicDims", "3;4", "b:1,-1,1,1;a:1,1", "gear 4: input 'b': expected shape [1,3,1,1]"},
  };
  for (const auto& [key, gears, shapes, reason] : kCases) {
    EXPECT_THAT(Compile({{key, gears}, {"ge.inputShape", shapes}}),
                testing::AllOf(IsError(key), IsError(reason)));
  }
  ASSERT_OK_AND_ASSIGN(const Model model, Compile({{"ge.dynamicBatchSize", "1,100"},
                                                   {"ge.inputShape", "b:-1,3,1,1;a:-1,1"},
                                                   {"ge.graphMemoryMaxSize", "1000"}}));
  EXPECT_THAT(RunOnce(model, RandomInputs(model, 1)), IsError("gear 100: the run needs at least"));
}

TEST(OutputTypeTest, OnlyAnOutputCanBeConverted) {
  ASSERT_OK_AND_ASSIGN(const Model model, Compile({{"ge.outputDatatype", "FP16;y:UINT8"}}));
  EXPECT_EQ(model.outputs()[0].type.dtype, DType::kFloat16);
  EXPECT_EQ(model.outputs()[1].type.dtype, DType::kUint8);
  EXPECT_EQ(model.outputs()[1].name, "y");
  EXPECT_THAT(Compile({{"ge.outputDatatype", "a:FP16"}}), IsError("expected an output (x, y)"));
}

TEST(FusionSwitchTest, ANameOverridesAllAndTheNarrowerAllTheWider) {
  EXPECT_THAT(SwitchedOff(R"({"Switch": {"GraphFusion": {"use_linear": "off"},
                              "UBFusion": {"ALL": "off", "fuse_attention": "on"}}})")
                  .value(),
              ElementsAre("fuse_epilogues", "use_linear"));
  ASSERT_OK_AND_ASSIGN(const auto most, SwitchedOff(R"({"Switch": {"UBFusion": {"ALL": "on"},
      "GraphFusion": {"ALL": "off", "fold_constants": "on"}}})"));
  EXPECT_EQ(std::ranges::count(most, "use_linear"), 1);
  EXPECT_EQ(std::ranges::count(most, "fold_constants"), 0);
  EXPECT_EQ(std::ranges::count(most, "fuse_epilogues"), 0);
}

TEST(FusionSwitchTest, ASwitchReachesThePlan) {
  const auto attentions = [](const Settings& settings) {
    const Model model = Compile(settings, kTransformerLayer).value();
    return std::ranges::count(model.plan().steps, "sluice.Attention", &Step::op_name);
  };
  EXPECT_EQ(attentions({}), 1);
  const std::string file = FileOf(R"({"Switch": {"GraphFusion": {"ALL": "off"}}})");
  EXPECT_EQ(attentions({{"ge.fusionSwitchFile", file}}), 0);
}

TEST(FusionSwitchTest, AFileFromWindowsIsReadAndAMistakeIsNamed) {
  EXPECT_THAT(
      SwitchedOff("\xEF\xBB\xBF{\"Switch\":\r\n{\"UBFusion\": {\"use_linear\": \"off\"}}}\r\n")
          .value(),
      ElementsAre("use_linear"));
  const std::pair<std::string, std::string> kCases[] = {
      {std::string("\xFF\xFE{\0}\0", 6), "such as UTF-16"},
      {"{\n\"Switch\": {},}", "line 2"},
      {"{}", "expected the key Switch"},
      {std::string(100000, '[') + std::string(100000, ']'), "expected an object, found an array"},
      {R"({"Switch": {"GraphFusion": {"ConvFusionPass": "off"}}})", "found 'ConvFusionPass'"},
      {R"({"Switch": {"GraphFusion": {"ALL": false}}})", R"(ALL: expected "on" or "off")"},
      {R"({"Switch": {"GraphFusion": {"use_linear": "on"}, "UBFusion": {"use_linear": "off"}}})",
       "use_linear is both on and off"},
  };
  for (const auto& [file, reason] : kCases) {
    EXPECT_THAT(SwitchedOff(file), testing::AllOf(IsError("file.json"), IsError(reason)));
  }
}

TEST(MixlistTest, TheFileIsCheckedWhenAModelIsCompiled) {
  const auto compile = [](const std::string& path) {
    return Compile(
        {{"ge.exec.precision_mode", "allow_mix_precision"}, {"ge.exec.modify_mixlist", path}});
  };
  EXPECT_OK(compile(FileOf(R"({"black-list": {"to-add": ["Softmax"]}})")));
  EXPECT_THAT(compile(FileOf(R"({"black-list": {"to-add": "Exp"}})")), IsError("expected a list"));
  EXPECT_THAT(compile("missing.json"), IsError("ge.exec.modify_mixlist: missing.json"));
}

}  // namespace
}  // namespace sluice
