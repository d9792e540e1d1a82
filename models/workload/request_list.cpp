#include "models/workload/request_list.hpp"

#include <bit>
#include <utility>

#include "sim/random.hpp"

namespace tenantsim {
namespace {

/// Two kinds that differ only in what this leaves out are stored more often than they need be.
std::uint64_t hash_of_request_kind(const JobRequest& request) {
  const JobTraits& traits = request.traits;
  std::uint64_t hash = mix(std::bit_cast<std::uintptr_t>(request.slurm.get()),
                           (request.limit ? 1 : 0) + (request.recorded_wait ? 2 : 0));
  for (const std::string* text : {&request.tenant, &request.pool, &request.user, &request.project, &request.reservation,
                                  &traits.partition, &traits.qos})
    hash = mix(hash, key_of(*text));
  for (const std::int64_t number : std::initializer_list<std::int64_t>{
           request.gpus, request.cpus.value_or(0), request.memory.value_or(Bytes{}).count, std::ssize(request.shape),
           traits.priority.value_or(0), std::bit_cast<std::int64_t>(traits.fraction.value_or(1))})
    hash = mix(hash, static_cast<std::uint64_t>(number));
  return hash;
}

RequestList::Row row_of_request(const JobRequest& request, std::size_t kind) {
  return {kind,
          request.id,
          request.line,
          request.submit,
          request.runtime,
          request.limit.value_or(Duration{}),
          request.recorded_wait.value_or(Duration{})};
}

void put_row_into(JobRequest& request, const RequestList::Row& row) {
  request.id = row.id;
  request.line = row.line;
  request.submit = row.submit;
  request.runtime = row.runtime;
  if (request.limit) request.limit = row.limit;
  if (request.recorded_wait) request.recorded_wait = row.recorded_wait;
}

}  // namespace

RequestList::RequestList(std::vector<JobRequest> requests) {
  for (JobRequest& request : requests) push_back(std::move(request));
}

RequestList::Row RequestList::row(std::size_t index) const {
  return {to_index(kinds_of_rows_[index]),
          ids_[index],
          static_cast<int>(lines_[index]),
          {submits_[index]},
          {runtimes_[index]},
          {limits_[index]},
          {recorded_waits_[index]}};
}

JobRequest RequestList::operator[](std::size_t index) const {
  const Row own = row(index);
  JobRequest request = kinds_[own.kind];
  put_row_into(request, own);
  return request;
}

std::size_t RequestList::push_back(JobRequest request) {
  const std::string id = request.id;
  Row own = row_of_request(request, kinds_.size());
  own.id = id;
  const auto [known, is_new] = by_hash_.try_emplace(hash_of_request_kind(request), own.kind);
  if (!is_new) put_row_into(request, row_of_request(kinds_[known->second], 0));
  if (!is_new && request == kinds_[known->second]) {
    own.kind = known->second;
  } else {
    known->second = own.kind;
    put_row_into(kinds_.emplace_back(std::move(request)), own);
  }
  add_row(own);
  return own.kind;
}

void RequestList::add_row(const Row& row) {
  ids_.push_back(row.id);
  kinds_of_rows_.push_back(static_cast<std::int64_t>(row.kind));
  lines_.push_back(row.line);
  submits_.push_back(row.submit.ns);
  runtimes_.push_back(row.runtime.ns);
  limits_.push_back(row.limit.ns);
  recorded_waits_.push_back(row.recorded_wait.ns);
}

void RequestList::edit_each(const std::function<void(JobRequest&)>& edit) {
  RequestList edited;
  for (JobRequest request : *this) {
    edit(request);
    edited.push_back(std::move(request));
  }
  *this = std::move(edited);
}

}  // namespace tenantsim
