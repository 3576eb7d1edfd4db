// Drives DuckDB's Parquet writer by hand, so that rows can be pushed in as they arrive and the bytes go to a sink.
#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/copy_function_catalog_entry.hpp>
#include <duckdb/common/file_system.hpp>
#include <duckdb/common/type_visitor.hpp>
#include <duckdb/common/types/column/column_data_collection.hpp>
#include <duckdb/main/client_data.hpp>
#include <future>

#include "sql/error.hpp"
#include "sql/output/encoder.hpp"

namespace aques::sql {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;

/// A row group ends at either limit. Two are in memory at once.
constexpr size_t row_group_rows = 122880;
constexpr size_t row_group_bytes = size_t{32} << 20;
/// A column with more distinct values than this in a row group is stored plainly. Larger dictionaries fall out of
/// the processor's cache, and cost more time than they save bytes.
constexpr int64_t dictionary_values = 4096;

/// The type to store `type` as. Parquet's own would round a 128-bit integer to a double and an interval to
/// milliseconds, and drop a time's offset.
LogicalType exact_type(const LogicalType& type) {
  if (type.id() == LogicalTypeId::VARIANT) return LogicalType::VARCHAR;
  return duckdb::TypeVisitor::VisitReplace(type, [](const LogicalType& part) -> LogicalType {
    switch (part.id()) {
      case LogicalTypeId::HUGEINT:
      case LogicalTypeId::UHUGEINT: return LogicalType::DECIMAL(38, 0);
      case LogicalTypeId::INTERVAL:
      case LogicalTypeId::TIME_TZ:
      case LogicalTypeId::TIME_NS:
      case LogicalTypeId::BIT:
      case LogicalTypeId::BIGNUM:
      case LogicalTypeId::VARIANT: return LogicalType::VARCHAR;
      default: return part;
    }
  });
}

/// A file system whose one file is a sink.
class SinkFileSystem : public duckdb::FileSystem {
 public:
  explicit SinkFileSystem(ByteSink sink) : sink_(std::move(sink)) {}

  duckdb::unique_ptr<duckdb::FileHandle> OpenFile(const std::string& path, duckdb::FileOpenFlags flags,
                                                  duckdb::optional_ptr<duckdb::FileOpener>) override {
    return duckdb::make_uniq<Handle>(*this, path, flags);
  }
  int64_t Write(duckdb::FileHandle&, void* bytes, int64_t count) override {
    sink_({static_cast<const char*>(bytes), static_cast<size_t>(count)});
    return count;
  }
  std::string GetName() const override { return "sink"; }

 private:
  struct Handle : duckdb::FileHandle {
    using FileHandle::FileHandle;
    void Close() override {}
  };

  ByteSink sink_;
};

duckdb::CopyFunction& parquet_function(duckdb::ClientContext& context) {
  return duckdb::Catalog::GetEntry<duckdb::CopyFunctionCatalogEntry>(context, SYSTEM_CATALOG, DEFAULT_SCHEMA, "parquet")
      .function;
}

class ParquetEncoder : public Encoder {
 public:
  explicit ParquetEncoder(Output output)
      : output_(std::move(output)), context_(output_.caster.context()), function_(parquet_function(context_)) {
    for (const auto& type : output_.types) types_.push_back(exact_type(type));
    duckdb::CopyInfo info;
    info.options["dictionary_size_limit"] = {duckdb::Value::BIGINT(dictionary_values)};
    info.options["write_bloom_filter"] = {duckdb::Value::BOOLEAN(false)};
    duckdb::CopyFunctionBindInput input(info);
    settings_ = function_.copy_to_bind(context_, input, distinct_names(output_.columns), types_);
    duckdb::ClientData::Get(context_).client_file_system = duckdb::make_uniq<SinkFileSystem>(output_.sink);
    file_ = function_.copy_to_initialize_global(context_, *settings_, "the result");
  }

  void write(duckdb::DataChunk& chunk) override {
    duckdb::DataChunk stored;
    for (size_t i = 0; i < types_.size(); ++i) stored.data.push_back(convert(chunk, i));
    stored.SetCardinality(chunk);
    if (!group_) group_ = duckdb::make_uniq<duckdb::ColumnDataCollection>(context_, types_);
    group_->Append(stored);
    if (group_->Count() >= row_group_rows || group_->SizeInBytes() >= row_group_bytes) end_group();
  }

  void finish() override {
    if (group_) end_group();
    if (encoding_.valid()) encoding_.get();
    function_.copy_to_finalize(context_, *settings_, *file_);
  }

 private:
  duckdb::Vector convert(duckdb::DataChunk& chunk, size_t column) {
    try {
      return output_.caster.cast(chunk.data[column], chunk.size(), types_[column]);
    } catch (const std::exception& failure) {
      throw Error("Parquet cannot hold column \"" + output_.columns[column].name + "\": " + to_error(failure).what(),
                  "cast the column to VARCHAR");
    }
  }

  /// Encodes the group on another thread, so that the source is not kept waiting meanwhile.
  void end_group() {
    if (encoding_.valid()) encoding_.get();
    encoding_ = std::async(std::launch::async, [this, group = std::move(group_)] mutable {
      const auto encoded = function_.prepare_batch(context_, *settings_, *file_, std::move(group));
      function_.flush_batch(context_, *settings_, *file_, *encoded);
    });
  }

  Output output_;
  duckdb::ClientContext& context_;
  duckdb::CopyFunction& function_;
  duckdb::vector<LogicalType> types_;
  duckdb::unique_ptr<duckdb::FunctionData> settings_;
  duckdb::unique_ptr<duckdb::GlobalFunctionData> file_;
  duckdb::unique_ptr<duckdb::ColumnDataCollection> group_;
  std::future<void> encoding_;  // Last, so that it is waited for first.
};

}  // namespace

std::unique_ptr<Encoder> make_parquet_encoder(const Output& output) { return std::make_unique<ParquetEncoder>(output); }

}  // namespace aques::sql
