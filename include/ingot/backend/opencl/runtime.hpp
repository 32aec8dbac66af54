// One function on OpenCL: picks or compiles the executable for each call, and moves the caller's
// tensors. None of it is a template, so a function adds little to the build but its graph.
#pragma once

#include <ingot/backend/opencl/device_image.hpp>
#include <ingot/backend/opencl/executable.hpp>
#include <ingot/backend/overlap.hpp>

#include <list>

namespace ingot {

/// Runs a function on an OpenCL device.
struct opencl {
  ingot::storage storage = ingot::storage::buffer;
  /// An in-order queue. With none, it is that of the first `image` argument, or else one on the
  /// first GPU that can run the kernels, or else on the first such device of any kind.
  cl_command_queue queue = nullptr;
  /// If not 0, these lower the device's limits, to try what a smaller one would do.
  int max_image_width = 0, max_image_height = 0, max_image_arguments = 0;
};

namespace detail::inline INGOT_DETAIL_ABI::on_opencl {

inline target target_for(const session& on, const opencl& options) {
  if (std::min({options.max_image_width, options.max_image_height, options.max_image_arguments}) <
      0)
    fail("ingot::opencl: a limit cannot be negative");
  const auto lower = [](i64& limit, int chosen) { limit = chosen ? lesser(limit, chosen) : limit; };
  target can = on.can;
  can.storage = options.storage;
  lower(can.image_width, options.max_image_width),
      lower(can.image_height, options.max_image_height);
  lower(can.images_read, options.max_image_arguments);
  lower(can.images_written, options.max_image_arguments);
  return can;
}

class runtime {
  static constexpr std::size_t most_forms = 4, most_sizes = 8;

  struct variant {
    variant(std::shared_ptr<session> on, std::shared_ptr<const compiled> code)
        : own(std::move(on), std::move(code)) {}

    executable own;
    std::list<table<i64>> recent_sizes;
  };

  const graph& graph_;
  const call_interface& interface_;
  opencl options_;
  std::shared_ptr<session> on_;
  std::list<variant> variants_;  ///< The latest first.
  table<argument> arguments_;
  table<i64> sizes_;
  table<host_bytes> staged_;

  const port_info& port(i64 p) const { return interface_.ports.data[p]; }

  static ingot::storage storage_of(const argument& given) {
    return !is_on_device(given)      ? storage::buffer
           : image_of(given).is_half ? storage::image_half
                                     : storage::image;
  }

  void choose_session(int ports) {
    for (int p = 0; p < ports; ++p) {
      if (!is_on_device(arguments_[p])) continue;
      const device_image& image = image_of(arguments_[p]);
      if (p < interface_.inputs) image.contents();
      if (!on_ && image.memory) on_ = image.on;
      if (image.memory && image.on != on_)
        fail(
            "ingot: an image belongs to another OpenCL queue than the call (tensor %d of the "
            "call); prepare with an image of that queue, or with opencl{.queue = ...}",
            p + 1);
    }
    if (!on_) on_ = session_on(nullptr);
  }

  /// An image's size is fixed, so there each size of a dim gets kernels of its own.
  call_form form_of_inputs() const {
    call_form form{std::vector(static_cast<std::size_t>(interface_.ports.size), storage::buffer),
                   {}};
    for (int p = 0; p < interface_.inputs; ++p)
      form.ports[static_cast<std::size_t>(p)] = storage_of(arguments_[p]);
    for (int i = 0; i < sizes_.count(); ++i) form.sizes.push_back(first_symbol + i);
    for (const binding& b : interface_.bindings)
      if (target_for(*on_, options_).uses_images() && !b.is_stride && b.axis != binding::element)
        form.sizes[static_cast<std::size_t>(b.term)] = sizes_[b.term];
    return form;
  }

  void upload(const executable& to, int id) {
    const i64 p = to.code->port_of(id);
    if (p < 0) {
      i64 element = 0;
      to.code->numbers.compute(to.code->g[id].value, arguments_.data(), to.sizes(), &element);
      return to.upload(id, &element);
    }
    const argument& given = arguments_[p];
    if (!given.strides) return to.upload(id, given.data);
    char* dense = staged_[p].room_for(to.bytes_of(id));
    for_each_run(port(p), given, [=](const char* place, i64 start, std::size_t bytes) {
      std::memcpy(dense + start, place, bytes);
    });
    to.upload(id, dense);
  }

  /// Makes it the first of the variants, ready for the sizes of this call.
  executable& choose_variant(const call_form& form) {
    const auto known = std::ranges::find_if(
        variants_, [&](const variant& each) { return each.own.code->form == form; });
    std::list<variant> made;
    if (known == variants_.end()) {
      auto code = std::make_shared<const compiled>(graph_, target_for(*on_, options_), form);
      executable& own = made.emplace_back(on_, std::move(code)).own;
      own.resize(sizes_);
      own.fold_constants([&](int id) { upload(own, id); });
      variants_.splice(variants_.begin(), made);
      if (variants_.size() > most_forms) variants_.pop_back();
    } else {
      variants_.splice(variants_.begin(), variants_, known);
    }

    variant& chosen = variants_.front();
    chosen.own.resize(sizes_);
    if (chosen.recent_sizes.remove(sizes_) == 0 && debug_level() > 0)
      log_plan(chosen.own.code->g.options.name, interface_, sizes_.data(),
               chosen.own.stats().workspace_bytes);
    chosen.recent_sizes.push_front(sizes_);
    if (chosen.recent_sizes.size() > most_sizes) chosen.recent_sizes.pop_back();
    return chosen.own;
  }

  void reject_overlaps() const {
    table<int> on_host;
    for (const int p : interface_.passed) {
      if (!is_on_device(arguments_[p])) on_host.push_back(p);
      else if (const int other = same_image(p, interface_.inputs, p); other >= 0)
        fail("ingot: outputs %d and %d of into() overlap", other - interface_.inputs + 1,
             p - interface_.inputs + 1);
    }
    call_interface part = interface_;
    part.passed = {on_host.data(), on_host.count()};
    const auto staged = std::make_unique<bool[]>(arguments_.size());
    find_staged_results(part, arguments_.data(), staged.get());
  }

  /// A port from `first` to `end` that has the image of port `p`, or -1.
  int same_image(i64 p, int first, i64 end) const {
    const shared<cl_mem>& own = image_of(arguments_[p]).memory;
    for (int other = first; other < end && own; ++other)
      if (is_on_device(arguments_[other]) && image_of(arguments_[other]).memory == own)
        return other;
    return -1;
  }

  /// A kernel may write to an image that holds something only if nothing can fail after it, and if
  /// nothing reads that image.
  void bind_result(executable& own, int id) {
    const compiled& code = *own.code;
    const i64 p = code.port_of(id);
    device_image& image = image_of(arguments_[p]);
    const bool is_direct =
        !image.memory || (!image.is_read_only && code.g.outputs.size == 1 &&
                          code.plan.places[id].kernel == code.kernels.count() - 1 &&
                          same_image(p, 0, interface_.inputs) < 0);
    if (!image.memory) image.allocate(on_);
    own.lend(id, is_direct ? image.memory.get() : nullptr);
  }

  /// Updates go first, so that a result which lies on top of an updated input is what remains.
  void deliver_results(const executable& own) {
    const compiled& code = *own.code;
    for (const int id : code.g.outputs)
      if (const i64 p = code.port_of(id); !is_on_device(arguments_[p]))
        own.download(id, staged_[p].room_for(own.bytes_of(id)));
    for (const int id : code.g.outputs) {
      if (!is_on_device(arguments_[code.port_of(id)])) continue;
      const device_image& image = image_of(arguments_[code.port_of(id)]);
      if (own.memory_of(id) != image.memory.get())
        on_->copy(own.memory_of(id), image.memory.get(), image.size());
    }
    on_->flush();
    for (const bool results : {false, true})
      for (const int id : code.g.outputs)
        if (const i64 p = code.port_of(id);
            (p >= interface_.inputs) == results && !is_on_device(arguments_[p]))
          deliver(port(p), arguments_[p], staged_[p].data());
  }

 public:
  runtime(const graph& resolved, const call_interface& interface, const opencl& options)
      : graph_(resolved),
        interface_(interface),
        options_(options),
        on_(options.queue ? session_on(options.queue) : nullptr),
        arguments_(interface.ports.size),
        sizes_(interface.terms.size),
        staged_(interface.ports.size) {}

  argument* arguments() { return arguments_.data(); }
  void plan() { resolve_sizes(interface_, arguments_.data(), sizes_.data()); }
  i64 size_of_result(int p, int axis) const { return value_of(port(p).sizes[axis], sizes_.data()); }

  /// Compiles for the results that a call returns: those that can be are images like the first
  /// image among the inputs.
  void prepare() {
    plan(), choose_session(interface_.inputs);
    call_form form = form_of_inputs();
    const auto first =
        std::ranges::find_if(form.ports, [](auto s) { return s != storage::buffer; });
    for (int p = interface_.inputs; p < interface_.ports.size && first != form.ports.end(); ++p)
      if (element_of(graph_.ports[p].type) == dtype::float32 && port(p).rank == 4 &&
          port(p).bytes > 0)
        form.ports[static_cast<std::size_t>(p)] = *first;
    choose_variant(form);
  }

  bool is_planned_for(const argument* given) const {
    return std::ranges::any_of(variants_, [&](const variant& each) {
      for (int p = 0; p < interface_.inputs; ++p)
        if (!port(p).frozen &&
            each.own.code->form.ports[static_cast<std::size_t>(p)] != storage_of(given[p]))
          return false;
      return std::ranges::any_of(each.recent_sizes, [&](const table<i64>& sizes) {
        return has_sizes(interface_, given, sizes.data());
      });
    });
  }

  void run() {
    choose_session(interface_.ports.size), reject_overlaps();
    call_form form = form_of_inputs();
    for (int p = interface_.inputs; p < interface_.ports.size; ++p)
      form.ports[static_cast<std::size_t>(p)] = storage_of(arguments_[p]);
    executable& own = choose_variant(form);

    const graph& g = own.code->g;
    for (int id = 1; id < g.size(); ++id) {
      if ((g[id].op != op::input && g[id].op != op::store) || own.code->memory.slot_of[id] < 0 ||
          g.ports.data[g[id].value].frozen)
        continue;
      const i64 p = own.code->port_of(id);
      const bool is_image = p >= 0 && is_on_device(arguments_[p]);
      if (g[id].op == op::input && is_image) own.lend(id, image_of(arguments_[p]).contents());
      else if (g[id].op == op::input) upload(own, id);
      else if (is_image) bind_result(own, id);
    }
    wait_for_kernels_when_thread_ends();
    own.run();
    deliver_results(own);
  }

  bool stores_halves() const { return options_.storage == storage::image_half; }

  statistics stats() const {
    statistics total = variants_.front().own.stats();
    for (const variant& each : variants_) total.plans += std::ssize(each.recent_sizes);
    return total;
  }

  const passes_run* latest_passes() const { return variants_.front().own.code.get(); }
};

}  // namespace detail::inline INGOT_DETAIL_ABI::on_opencl
}  // namespace ingot
