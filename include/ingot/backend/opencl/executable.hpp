// A compiled graph on its device: the built kernels, the memory, and the launches.
#pragma once

#include <ingot/backend/debug.hpp>
#include <ingot/backend/interface.hpp>
#include <ingot/backend/opencl/compile.hpp>
#include <ingot/backend/opencl/kernel_cache.hpp>

#include <cstring>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// The values of `terms`, whose first ones are known.
inline table<i64> evaluated(table<i64> known, const size_term* terms, int count) {
  const int first = std::min(known.count(), count);
  known.resize(static_cast<std::size_t>(count));
  evaluate_sizes(terms + first, count - first, first, known.data());
  return known;
}

/// Bytes on the host, aligned for any element.
class host_bytes {
  std::vector<i64> words_;

 public:
  /// The bytes are not kept.
  char* room_for(i64 bytes) {
    words_.resize(std::max(words_.size(), static_cast<std::size_t>(bytes / 8 + 1)));
    return data();
  }
  char* data() { return reinterpret_cast<char*>(words_.data()); }
};

/// A copy shares the program and the constants, and has kernels and a workspace of its own.
class executable {
  struct built_kernel {
    shared<cl_kernel> handle;
    std::size_t group = 1;
  };

  std::shared_ptr<session> on_;
  shared<cl_program> program_;
  std::map<std::string, built_kernel> kernels_;
  table<shared<cl_mem>> slots_;
  table<i64> capacities_;
  table<i64> inputs_sizes_, sizes_;
  table<cl_mem> lent_;
  table<host_bytes> on_host_;
  std::map<int, std::unique_ptr<executable>> bodies_;

  void create_kernels() {
    for (const device_kernel& kernel : code->kernels) {
      if (kernel.name.empty() || kernels_.contains(kernel.name)) continue;
      cl_int status = CL_SUCCESS;
      cl_kernel made = cl().create_kernel(program_.get(), kernel.name.c_str(), &status);
      require(status, "create a kernel");
      built_kernel& own = kernels_[kernel.name] = {owned(made, cl().release_kernel, program_)};
      const auto most = ask<std::size_t>(cl().kernel_info, made, on_->device.get(),
                                         cl_kernel_work_group_info{CL_KERNEL_WORK_GROUP_SIZE});
      own.group = std::bit_floor(std::max<std::size_t>(std::min(most, on_->largest_group), 1));
    }
  }

  void launch(const device_kernel& kernel) {
    const table<i64> own = evaluated(inputs_sizes_, kernel.terms.data(), kernel.terms.count());
    const i64 items = value_of(kernel.items, own.data());
    if (items == 0) return;
    const built_kernel& built = kernels_.at(kernel.name);
    cl_uint position = 0;
    const auto pass = [&](const auto& value) {
      // NOLINTNEXTLINE(bugprone-sizeof-expression): some arguments are handles
      require(cl().set_argument(built.handle.get(), position++, sizeof value,
                                static_cast<const void*>(&value)),
              "pass a kernel its arguments");
    };
    for (const auto& operand : kernel.memory) pass(memory_of(operand.value));
    for (const i64 size : kernel.sizes) pass(value_of(size, own.data()));

    const std::size_t group = std::min(built.group, static_cast<std::size_t>(kernel.group));
    const auto members = static_cast<i64>(group);
    const auto all =
        static_cast<std::size_t>(kernel.is_shared ? items * members : round_up(items, members));
    on_->launch(built.handle.get(), all, group);
  }

  tuple numbers(tuple sizes) const {
    for (int i = 0; i < sizes.size; ++i) sizes.at[i] = value_of(sizes.at[i], sizes_.data());
    return sizes;
  }

  void check(int id, const char* bytes) const {
    const graph& g = code->g;
    const range_check how = range_check::from(numbers(g.attribute(id)));
    const i64 count = bytes_of(id) / size_of(g.element(id));
    with_element(g.element(id), [&]<class T>(T value) {
      for (i64 i = 0; i < count; ++i) {
        std::memcpy(static_cast<void*>(&value), bytes + i * i64{sizeof value}, sizeof value);
        if (const auto index = convert<i64>(value); index < 0 || index >= how.limit)
          report_out_of_range(how.kind, index, how.limit);
      }
    });
  }

  /// A check or a hand-written kernel.
  void visit_host(int id, const device_kernel& step) {
    const graph& g = code->g;
    table<int> tensors = whole_operands(g, id);
    if (g[id].op == op::custom) tensors.insert(tensors.begin(), id);
    on_host_.resize(std::max(on_host_.size(), tensors.size()));
    table<tuple> shapes(tensors.count());
    table<argument> views;
    for (int i = 0; i < tensors.count(); ++i) {
      shapes[i] = numbers(g.shape(tensors[i]));
      views.push_back({on_host_[i].room_for(bytes_of(tensors[i])), shapes[i].at, nullptr});
      if (!step.memory[i].is_written) download(step.memory[i].value, views[i].data);
    }
    if (g[id].op == op::check) return check(id, views[0].data);
    g.callees.data[g[id].value].of->by_hand(views.data());
    upload(id, views[0].data);
  }

  /// The host queues each step's kernels, and the copies to and from the memory of the body.
  void run_loop(int call, const device_kernel& whole) {
    const graph& g = code->g;
    const loop_form loop = g.callees.data[g[call].value].loop;
    executable& body = *bodies_.at(call);
    const graph& step = body.code->g;
    const int operands = whole_operands(g, call).count();
    table<int> inputs(operands), results(static_cast<int>(body.code->form.ports.size()));
    for (int id = 1; id < step.size(); ++id) {
      if (step[id].op != op::input || body.code->memory.slot_of[id] < 0) continue;
      i64 number = 0;
      if (const i64 p = body.code->port_of(id); p >= 0) inputs[p] = id;
      else
        body.code->numbers.compute(step[id].value, nullptr, body.sizes(), &number),
            body.upload(id, &number);
    }
    for (const auto& [id, is_written] : whole.memory)
      if (const i64 k = g[id].value; is_written)
        results[k < loop.carries ? k : k - loop.carries + operands] = id;

    const auto pass = [&](cl_mem from, int p, i64 slice) {
      if (const i64 bytes = inputs[p] ? body.bytes_of(inputs[p]) : 0)
        on_->copy(from, slice * bytes, body.memory_of(inputs[p]), 0, bytes);
    };
    const auto operand = [&](int p) { return memory_of(whole.memory[p].value); };
    const int first_invariant = loop.carries + loop.slices;
    for (int p = 0; p < operands; ++p) {
      if (p < loop.carries || p >= first_invariant) pass(operand(p), p, 0);
      if (results[p]) on_->copy(operand(p), 0, memory_of(results[p]), 0, bytes_of(results[p]));
    }
    for (i64 done = 0, steps = value_of(loop.steps, sizes_.data()); done < steps; ++done) {
      const i64 at = loop.reverse ? steps - 1 - done : done;
      for (int p = loop.carries; p < first_invariant; ++p) pass(operand(p), p, at);
      body.run();
      for (const int id : step.outputs) {
        const auto p = static_cast<int>(body.code->port_of(id));
        const i64 bytes = body.bytes_of(id);
        const bool is_carry = p < loop.carries;
        if (is_carry) pass(body.memory_of(id), p, 0);
        if (results[p] && (!is_carry || done == steps - 1))
          on_->copy(body.memory_of(id), 0, memory_of(results[p]), is_carry ? 0 : at * bytes, bytes);
      }
    }
  }

  void run_kernel(int index) {
    const device_kernel& kernel = code->kernels[index];
    const int first = code->plan.kernels[index].first_member;
    if (code->g[first].op == op::call) run_loop(first, kernel);
    else if (kernel.text.empty()) visit_host(first, kernel);
    else launch(kernel);
  }

  void allocate(int index) {
    const device_slot& slot = code->memory.slots[index];
    const i64 bytes = value_of(slot.bytes, sizes_.data());
    if (slots_[index] && capacities_[index] >= bytes) return;
    slots_[index] = slot.image.width ? on_->new_image(slot.image) : on_->new_buffer(bytes);
    capacities_[index] = bytes;
  }

 public:
  std::shared_ptr<const compiled> code;

  executable(std::shared_ptr<session> on, std::shared_ptr<const compiled> made)
      : on_(std::move(on)),
        slots_(made->memory.slots.count()),
        capacities_(slots_.count()),
        lent_(slots_.count()),
        code(std::move(made)) {
    if (!code->source.empty()) program_ = built_program(*on_, code->source);
    create_kernels();
    for (const auto& [call, body] : code->bodies)
      bodies_[call] = std::make_unique<executable>(on_, body);
  }

  executable(const executable& other)
      : on_(other.on_),
        program_(other.program_),
        slots_(other.slots_.count()),
        capacities_(other.capacities_),
        inputs_sizes_(other.inputs_sizes_),
        sizes_(other.sizes_),
        lent_(slots_.count()),
        code(other.code) {
    create_kernels();
    for (const auto& [call, body] : other.bodies_)
      bodies_[call] = std::make_unique<executable>(*body);
    for (int i = 0; i < slots_.count(); ++i) {
      const device_slot& slot = code->memory.slots[i];
      if (slot.is_constant || !other.slots_[i]) slots_[i] = other.slots_[i];
      else
        slots_[i] = slot.image.width ? on_->new_image(slot.image) : on_->new_buffer(capacities_[i]);
    }
  }
  executable& operator=(const executable&) = delete;
  ~executable() = default;

  /// Takes the sizes of a call, and finds room for all but the caller's images.
  void resize(const table<i64>& of_inputs) {
    const graph& g = code->g;
    sizes_ = evaluated(inputs_sizes_ = of_inputs, g.sizes.terms.data, g.sizes.terms.size);
    for (int id = 1; id < g.size(); ++id) {
      const int slot = code->memory.slot_of[id];
      const bool is_port = g[id].op == op::input || g[id].op == op::store;
      if (slot >= 0 && !code->memory.slots[slot].is_constant &&
          !(is_port && code->layouts.of[id].is_image()))
        allocate(slot);
    }
    for (const auto& [call, body] : bodies_) {
      table<i64> own;
      const list<size_term>& terms = body->code->g.sizes.terms;
      for (int i = 0; i < std::ssize(body->code->form.sizes); ++i)
        own.push_back(terms[i].is == size_term::kind::variable ? value_of(terms[i].a, sizes_.data())
                                                               : 0);
      evaluate_sizes(terms.data, own.count(), 0, own.data());
      body->resize(own);
    }
  }

  /// `upload_input(id)` is to upload a frozen input.
  void fold_constants(auto upload_input) {
    const graph& g = code->g;
    const memory_plan& memory = code->memory;
    for (int id = 1; id < g.size(); ++id) {
      if (memory.slot_of[id] < 0 || !memory.slots[memory.slot_of[id]].is_constant) continue;
      allocate(memory.slot_of[id]);
      if (g[id].op == op::input) upload_input(id);
      if (g[id].op == op::literal) upload(id, g.literals.data + g[id].value);
    }
    for (int k = 0; k < code->plan.early_kernels; ++k) run_kernel(k);
    on_->finish();
    for (int i = 0; i < slots_.count(); ++i)
      if (!memory.slots[i].is_needed) slots_[i] = nullptr;
  }

  const i64* sizes() const { return sizes_.data(); }

  /// Of the elements of a node, with no padding.
  i64 bytes_of(int id) const {
    const tuple shape = numbers(code->g.shape(id));
    return std::accumulate(shape.at, shape.at + shape.size, i64{size_of(code->g.element(id))},
                           std::multiplies{});
  }

  cl_mem memory_of(int id) const {
    const int slot = code->memory.slot_of[id];
    return lent_[slot] ? lent_[slot] : slots_[slot].get();
  }
  /// Has the next run use a caller's image for a port; or with null, one of its own.
  void lend(int id, cl_mem image) {
    lent_[code->memory.slot_of[id]] = image;
    if (!image) allocate(code->memory.slot_of[id]);
  }

  void upload(int id, const void* from) const { on_->write(memory_of(id), from, bytes_of(id)); }
  void download(int id, void* to) const {
    if (const i64 bytes = bytes_of(id)) on_->read(memory_of(id), to, bytes);
  }

  void run() {
    const bool profiles = debug_level() > 1;
    for (int k = code->plan.early_kernels; k < code->kernels.count(); ++k) {
      const i64 start = profiles ? nanoseconds_now() : 0;
      run_kernel(k);
      if (!profiles) continue;
      on_->finish();
      const scheduled_kernel& own = code->plan.kernels[k];
      log_kernel(code->g.options.name, k, name_of(own.kind), nanoseconds_now() - start,
                 value_of(own.flops, sizes_.data()), value_of(own.bytes, sizes_.data()));
    }
  }

  statistics stats() const {
    statistics total;
    for (int k = code->plan.early_kernels; k < code->kernels.count(); ++k) {
      const device_kernel& kernel = code->kernels[k];
      total.kernels += kernel.items != 0;
      total.flops += value_of(code->plan.kernels[k].flops, sizes_.data());
      total.image_reads += kernel.image_reads, total.gated_reads += kernel.gated_reads;
    }
    for (int i = 0; i < slots_.count(); ++i)
      if (slots_[i] && !code->memory.slots[i].is_constant) total.workspace_bytes += capacities_[i];
    for (const auto& [call, body] : bodies_) total.workspace_bytes += body->stats().workspace_bytes;
    return total;
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
