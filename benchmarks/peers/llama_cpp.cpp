// Decodes one token with a workload's model.gguf in llama.cpp, from C++ so that no call pays for
// Python.
#include <llama.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <stdexcept>

#include "../harness/contender.hpp"
#include "../harness/decoding.hpp"

namespace bench {
namespace {

void log_errors(ggml_log_level level, const char* text, void*) {
  if (level == GGML_LOG_LEVEL_ERROR) std::fputs(text, stderr);
}

class decoder {
 public:
  decoder(buffers& memory, llama_flash_attn_type attention) {
    llama_log_set(log_errors, nullptr);
    llama_backend_init();
    llama_model_params loading = llama_model_default_params();
    loading.load_mode = LLAMA_LOAD_MODE_NONE;  // a mapped file gets no huge pages
    model_.reset(llama_model_load_from_file(memory.path("model.gguf").c_str(), loading));
    llama_context_params options = llama_context_default_params();
    options.n_ctx = 1024;
    options.n_threads = options.n_threads_batch = 1;
    options.flash_attn_type = attention;
    if (model_) context_.reset(llama_init_from_model(model_.get(), options));
    if (!context_) throw std::runtime_error("llama.cpp cannot load model.gguf");
    std::copy_n(memory.input("x", prompt_length + 1), prompt_length + 1, ids_);
    batch_.reset(llama_batch_ext_init(context_.get()));
    decode(0, prompt_length);
  }

  /// The logits of the last token, which it then forgets.
  const float* next_token() {
    decode(prompt_length, 1);
    const float* logits = llama_get_logits_ith(context_.get(), -1);
    llama_memory_seq_rm(llama_get_memory(context_.get()), 0, prompt_length, -1);
    return logits;
  }

  int vocabulary() const { return llama_vocab_n_tokens(llama_model_get_vocab(model_.get())); }

 private:
  void decode(llama_pos first, int count) {
    llama_batch_ext_clear(batch_.get());
    for (llama_pos position = first; position < first + count; ++position) {
      const int index = llama_batch_ext_add_token(batch_.get(), 0, ids_[position]);
      llama_batch_ext_set_pos(batch_.get(), index, &position);
    }
    llama_batch_ext_set_output_logits(batch_.get(), count - 1, true);
    if (llama_process(context_.get(), LLAMA_PROCESS_TYPE_DECODE, batch_.get()) != 0)
      throw std::runtime_error("llama.cpp cannot decode");
  }

  std::unique_ptr<llama_model, void (*)(llama_model*)> model_{nullptr, llama_model_free};
  std::unique_ptr<llama_context, void (*)(llama_context*)> context_{nullptr, llama_free};
  std::unique_ptr<llama_batch_ext, void (*)(llama_batch_ext*)> batch_{nullptr,
                                                                      llama_batch_ext_free};
  llama_token ids_[prompt_length + 1]{};
};

template <llama_flash_attn_type Attention>
job next_token(buffers& memory) {
  const auto net = std::make_shared<decoder>(memory, Attention);
  job work = repeat([net] { net->next_token(); });
  work.publish = [net, out = memory.output(net->vocabulary())] {
    std::copy_n(net->next_token(), net->vocabulary(), out);
  };
  return work;
}

constexpr auto plain = next_token<LLAMA_FLASH_ATTN_TYPE_DISABLED>;
constexpr auto flash = next_token<LLAMA_FLASH_ATTN_TYPE_ENABLED>;

const entries all(
    {
        {"smollm2 int8, one token", "llama.cpp Q8_0", plain},
        {"smollm2 int8, one token", "llama.cpp Q8_0, flash attention", flash},
        {"smollm2 bfloat16, one token", "llama.cpp f16", plain},
        {"smollm2 bfloat16, one token", "llama.cpp f16, flash attention", flash},
    },
    std::string("llama.cpp: ") + llama_print_system_info());

}  // namespace
}  // namespace bench
