// Runs a workload's model.onnx in ONNX Runtime, from C++ so that no call pays for Python.
#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <algorithm>
#include <memory>

#include "../harness/contender.hpp"

namespace bench {
namespace {

Ort::SessionOptions best_options(const char* disabled_fusions) {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1);
  options.SetGraphOptimizationLevel(ORT_ENABLE_ALL);
  options.AddConfigEntry("optimization.disable_specified_optimizers", disabled_fusions);
  return options;
}

struct bound_session {
  bound_session(buffers& memory, const char* disabled_fusions)
      : session(environment, memory.path("model.onnx").c_str(), best_options(disabled_fusions)) {
    environment.DisableTelemetryEvents();
    const auto place = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    const auto wrap = [&](const Ort::TypeInfo& type, const auto& find) {
      const auto info = type.GetTensorTypeAndShapeInfo();
      const auto shape = info.GetShape();
      const std::size_t count = info.GetElementCount();
      return Ort::Value::CreateTensor(place, const_cast<float*>(find(count)), count, shape.data(),
                                      shape.size());
    };
    binding.BindInput("x", wrap(session.GetInputTypeInfo(0),
                                [&](std::size_t count) { return memory.input("x", count); }));
    binding.BindOutput("y", wrap(session.GetOutputTypeInfo(0),
                                 [&](std::size_t count) { return memory.output(count); }));
  }

  Ort::Env environment{ORT_LOGGING_LEVEL_ERROR};
  Ort::Session session;
  Ort::IoBinding binding{session};
  Ort::RunOptions options;
};

job run_without(const char* fusions, buffers& memory) {
  return repeat([bound = std::make_shared<bound_session>(memory, fusions)] {
    bound->session.Run(bound->options, bound->binding);
  });
}

job run_graph(buffers& memory) { return run_without("", memory); }

/// Its fusion of a sum with a layer norm can be slower than the two ops.
job run_plain_norms(buffers& memory) { return run_without("SkipLayerNormFusion", memory); }

/// A graph with any inputs and outputs. The files `input0` and `input0.shape` hold the first input.
struct any_session {
  any_session(const buffers& memory, const char* disabled_fusions)
      : session(environment, memory.path("model.onnx").c_str(), best_options(disabled_fusions)) {
    environment.DisableTelemetryEvents();
    const Ort::AllocatorWithDefaultOptions allocator;
    for (std::size_t i = 0; i < session.GetInputCount(); ++i) {
      const std::string file = "input" + std::to_string(i);
      const auto type = session.GetInputTypeInfo(i);
      const auto info = type.GetTensorTypeAndShapeInfo();
      auto shape = info.GetShape();
      memory.read(file + ".shape", std::as_writable_bytes(std::span(shape)));
      auto x =
          Ort::Value::CreateTensor(allocator, shape.data(), shape.size(), info.GetElementType());
      memory.read(file, {x.GetTensorMutableData<std::byte>(), x.GetTensorSizeInBytes()});
      binding.BindInput(session.GetInputNames()[i].c_str(), x);
    }
    // The first call allocates the outputs, and the others write to those.
    const auto names = session.GetOutputNames();
    for (const auto& name : names) binding.BindOutput(name.c_str(), allocator.GetInfo());
    session.Run(options, binding);
    outputs = binding.GetOutputValues();
    for (std::size_t i = 0; i < names.size(); ++i) binding.BindOutput(names[i].c_str(), outputs[i]);
  }

  /// The elements of all the outputs, one after another.
  std::vector<float> joined() const {
    std::vector<float> all;
    for (const Ort::Value& y : outputs) {
      const auto* first = y.GetTensorData<float>();
      all.insert(all.end(), first, first + y.GetTensorTypeAndShapeInfo().GetElementCount());
    }
    return all;
  }

  Ort::Env environment{ORT_LOGGING_LEVEL_ERROR};
  Ort::Session session;
  Ort::IoBinding binding{session};
  Ort::RunOptions options;
  std::vector<Ort::Value> outputs;
};

job run_any_without(const char* fusions, buffers& memory) {
  const auto bound = std::make_shared<any_session>(memory, fusions);
  float* const out = memory.output(bound->joined().size());
  job work = repeat([=] { bound->session.Run(bound->options, bound->binding); });
  work.publish = [=] { std::ranges::copy(bound->joined(), out); };
  return work;
}

job run_any_graph(buffers& memory) { return run_any_without("", memory); }

job run_any_with_plain_norms(buffers& memory) {
  return run_any_without("SkipLayerNormFusion", memory);
}

const entries all(
    {
        {"frozen matmul 1x768x3072", "ONNX Runtime", run_graph},
        {"softmax 128x768", "ONNX Runtime", run_graph},
        {"softmax 4096x1024", "ONNX Runtime", run_graph},
        {"layer_norm 128x768", "ONNX Runtime", run_graph},
        {"layer_norm 4096x1024", "ONNX Runtime", run_graph},
        {"resnet18", "ONNX Runtime", run_graph},
        {"mobilenet_v2", "ONNX Runtime", run_graph},
        {"unet 256x256", "ONNX Runtime", run_graph},
        {"minilm int8, 16 tokens", "ONNX Runtime", run_graph},
        {"minilm int8, 16 tokens", "ONNX Runtime, plain norms", run_plain_norms},
        {"minilm int8, 128 tokens", "ONNX Runtime", run_graph},
        {"minilm int8, 128 tokens", "ONNX Runtime, plain norms", run_plain_norms},
        {"minilm int8, 256 tokens", "ONNX Runtime", run_graph},
        {"minilm int8, 256 tokens", "ONNX Runtime, plain norms", run_plain_norms},
        {"imported minilm", "ONNX Runtime", run_any_graph},
        {"imported minilm", "ONNX Runtime, plain norms", run_any_with_plain_norms},
        {"imported minilm_quantised", "ONNX Runtime", run_any_graph},
        {"imported minilm_quantised", "ONNX Runtime, plain norms", run_any_with_plain_norms},
        {"imported silero", "ONNX Runtime", run_any_graph},
        {"imported mobilenet_v3_small", "ONNX Runtime", run_any_graph},
        {"imported efficientnet_b0", "ONNX Runtime", run_any_graph},
        {"imported lraspp", "ONNX Runtime", run_any_graph},
        {"imported whisper_encoder", "ONNX Runtime", run_any_graph},
        {"imported whisper_encoder", "ONNX Runtime, plain norms", run_any_with_plain_norms},
        {"imported unet", "ONNX Runtime", run_any_graph},
        {"imported lstm", "ONNX Runtime", run_any_graph},
    },
    "ONNX Runtime: " + Ort::GetVersionString());

}  // namespace
}  // namespace bench
