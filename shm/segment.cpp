#include "shm/segment.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <span>

#include "kqml/binary.hpp"

namespace aques {
namespace {

/// Where each size of page begins: in the segment, and in the table of pages.
struct ClassStart {
  std::size_t offset;
  std::size_t index;
};

constexpr std::size_t page_table_offset = 4096;
constexpr std::size_t pages_offset = std::size_t{128} << 10;

constexpr auto class_starts = [] {
  std::array<ClassStart, page_classes.size() + 1> starts{{{pages_offset, 0}}};
  for (std::size_t i = 0; i < page_classes.size(); ++i) {
    const PageClass& kind = page_classes[i];
    starts[i + 1] = {starts[i].offset + kind.bytes * kind.count, starts[i].index + kind.count};
  }
  return starts;
}();

constexpr std::size_t page_count = class_starts.back().index;
constexpr std::size_t elements_offset = class_starts.back().offset;
constexpr std::size_t segment_bytes = elements_offset + max_agents * sizeof(Element);
static_assert(sizeof(Signals) <= page_table_offset);

struct PagePlace {
  std::size_t kind;
  std::size_t number;
};

PagePlace locate(std::uint64_t offset) {
  std::size_t kind = 0;
  while (offset >= class_starts[kind + 1].offset) ++kind;
  return {kind, (offset - class_starts[kind].offset) / page_classes[kind].bytes};
}

Descriptor make_memory() {
  Descriptor memory(memfd_create("aques", MFD_CLOEXEC), "cannot make shared memory");
  if (ftruncate(memory.get(), segment_bytes) != 0) throw_errno("cannot size shared memory");
  return memory;
}

boost::interprocess::mapped_region map(const Descriptor& memory) {
  struct Mappable {
    int descriptor;
    boost::interprocess::mapping_handle_t get_mapping_handle() const { return {descriptor, false}; }
  };
  try {
    return {Mappable{memory.get()}, boost::interprocess::read_write, 0, segment_bytes};
  } catch (const boost::interprocess::interprocess_exception& problem) {
    throw Failure(std::string("cannot map shared memory: ") + problem.what(),
                  "it needs " + std::to_string(segment_bytes >> 20) + " MB of address space; see `ulimit -v`");
  }
}

}  // namespace

struct Segment::PageTable {
  std::array<Holders, page_count> holders;
  /// The receiver whose share a page counts against.
  std::array<std::atomic<std::uint64_t>, page_count> receiver;
  std::array<std::atomic<bool>, page_count> written;
  std::atomic<bool> any_written;
};

Segment::Segment() : Segment(make_memory(), ProcessId::node, {}) {}

Segment::Segment(Descriptor memory, ProcessId process, Descriptor connection)
    : memory_(std::move(memory)),
      connection_(std::move(connection)),
      process_(process),
      region_(map(memory_)),
      base_(static_cast<char*>(region_.get_address())),
      elements_(reinterpret_cast<Element*>(base_ + elements_offset)) {
  static_assert(page_table_offset + sizeof(PageTable) <= pages_offset);
  // A core dump would touch every page of it.
  madvise(base_, segment_bytes, MADV_DONTDUMP);
}

Segment::PageTable& Segment::pages() const { return *reinterpret_cast<PageTable*>(base_ + page_table_offset); }

Holders& Segment::holders(std::uint64_t offset) const {
  const PagePlace page = locate(offset);
  return pages().holders[class_starts[page.kind].index + page.number];
}

std::uint64_t Segment::keepable_offset(const char* address) const {
  const std::uint64_t offset = reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(base_);
  if (offset < pages_offset || offset >= elements_offset) return 0;
  const PagePlace page = locate(offset);
  return page.number < page_classes[page.kind].keepable ? offset : 0;
}

void Segment::reset(std::size_t slot) const {
  new (&element(slot).to_router) Ring;
  new (&element(slot).to_agent) Ring;
  element(slot).congested = false;
}

std::uint64_t Segment::place(const Content& content, std::uint64_t receiver) {
  const std::string_view bytes = content.bytes();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): only the address matters.
  const std::uint64_t present = keepable_offset(bytes.data());
  const bool whole = content.parameters().empty() || content.parameters().data() == bytes.data() + bytes.size();
  if (present != 0 && whole && holders(present).add(process_)) return present;
  const std::uint64_t offset = claim_page(bytes.size() + content.parameters().size(), receiver);
  if (offset != 0) write_body(base_ + offset, content);
  return offset;
}

// The lowest free page is the one most likely to be in a cache, and keeps the touched memory small.
std::uint64_t Segment::claim_page(std::size_t bytes, std::uint64_t receiver) {
  std::size_t kind = 0;
  while (bytes > page_classes[kind].bytes) ++kind;
  const PageClass& size = page_classes[kind];
  const std::size_t first = class_starts[kind].index;
  const std::size_t end = first + size.count;
  PageTable& table = pages();
  const auto has_its_share = [&](std::size_t from) {
    std::size_t used = 0;
    for (std::size_t i = from; i < end; ++i) used += !table.holders[i].free() && table.receiver[i] == receiver ? 1 : 0;
    return used >= size.share;
  };
  for (std::size_t i = first; i < end; ++i) {
    if (i == first + size.keepable && has_its_share(i)) return 0;
    if (!table.holders[i].claim(process_)) continue;
    table.receiver[i].store(receiver, std::memory_order_relaxed);
    if (!table.written[i].load(std::memory_order_relaxed)) table.written[i] = table.any_written = true;
    return class_starts[kind].offset + (i - first) * size.bytes;
  }
  return 0;
}

std::shared_ptr<const void> Segment::lend(const char* content) {
  const std::uint64_t offset = keepable_offset(content);
  if (offset == 0 || !holders(offset).add(process_)) return nullptr;
  return {content, [self = shared_from_this(), offset](const void*) { self->holders(offset).drop(self->process_); }};
}

void Segment::reclaim(ProcessId process, std::size_t slots) const {
  for (std::size_t slot = 0; slot < slots; ++slot) {
    Element& owner = element(slot);
    for (Block& block : std::span(owner.blocks).first(owner.blocks_touched)) {
      if (block.holder.load(std::memory_order_relaxed) == process) block.holder = ProcessId::none;
    }
  }
  for (Holders& page : pages().holders) {
    while (page.drop(process)) {
    }
  }
}

std::size_t Segment::in_use(std::size_t slots) const {
  auto count = std::ranges::count(pages().holders, false, &Holders::free);
  for (std::size_t slot = 0; slot < slots; ++slot) {
    count += std::ranges::count_if(std::span(element(slot).blocks).first(element(slot).blocks_touched),
                                   [](const Block& block) { return block.holder != ProcessId::none; });
  }
  return static_cast<std::size_t>(count);
}

bool Segment::needs_trim() const { return pages().any_written.load(std::memory_order_relaxed); }

void Segment::trim() const {
  PageTable& table = pages();
  table.any_written = false;
  for (std::size_t kind = 0; kind < page_classes.size(); ++kind) {
    const PageClass& size = page_classes[kind];
    for (std::size_t number = 0; number < size.count; ++number) {
      const std::size_t i = class_starts[kind].index + number;
      if (!table.written[i]) continue;
      if (!table.holders[i].claim(process_)) {
        table.any_written = true;
        continue;
      }
      madvise(base_ + class_starts[kind].offset + number * size.bytes, size.bytes, MADV_REMOVE);
      table.written[i] = false;
      table.holders[i].drop(process_);
    }
  }
}

}  // namespace aques
