#include "studies/audit/audit_output.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "metrics/table/checked_json.hpp"
#include "metrics/table/table_builder.hpp"
#include "render/number_text.hpp"
#include "sim/text.hpp"
#include "studies/common/estimate.hpp"

namespace tenantsim {
namespace {

using Json = nlohmann::json;

/// The worst error that flow fidelity aims at. A moment above it is not called "within", and a design whose mean is
/// above it gets a warning.
constexpr double kLargeFlowError = 0.15;

constexpr std::size_t kMaxSharersNamed = 3;

/// The moments of one network.
struct NetworkAudit {
  const AuditedNetwork* network = nullptr;
  std::string label;
  std::vector<double> errors;
  std::string failure;
};

std::string label_of_network(const AuditedNetwork& network) {
  if (network.designs.size() == 1) return network.designs.front().value;
  std::vector<std::string> labels;
  labels.reserve(network.designs.size());
  for (const auto& [name, label] : network.designs) labels.push_back(label);
  if (labels.size() > kMaxSharersNamed) {
    labels.resize(kMaxSharersNamed);
    labels.back() = fmt::format("{} other designs", network.designs.size() + 1 - kMaxSharersNamed);
  }
  const std::string last = labels.back();
  labels.pop_back();
  return fmt::format("the network of {} and {}", join(labels, ", "), last);
}

std::vector<NetworkAudit> by_network(const Audit& audit) {
  std::vector<NetworkAudit> all;
  for (const AuditedNetwork& network : audit.networks) {
    NetworkAudit& found = all.emplace_back(NetworkAudit{&network, label_of_network(network)});
    for (const AuditedMoment& moment : audit.moments) {
      if (moment.network != network.key) continue;
      if (moment.error) found.errors.push_back(*moment.error);
      if (moment.has_failed) found.failure = moment.obstacle;
    }
  }
  return all;
}

std::int64_t replayed_moments(const Audit& audit) {
  return std::ranges::count_if(audit.moments, [](const AuditedMoment& moment) { return moment.error.has_value(); });
}

double largest_error(const Audit& audit) {
  double largest = 0;
  for (const AuditedMoment& moment : audit.moments) largest = std::max(largest, std::abs(moment.error.value_or(0)));
  return largest;
}

std::string time_change_text(double error) {
  const std::string size = percent(std::abs(error));
  return size == percent(0) ? "the same time" : size + (error < 0 ? " less time" : " longer");
}

std::string audit_answer(const Audit& audit) {
  if (const std::int64_t replayed = replayed_moments(audit); replayed > 0) {
    const double largest = largest_error(audit);
    return fmt::format("Checked against packets at {}: {} {}%.", counted(replayed, "moment"),
                       largest > kLargeFlowError ? "off by up to" : "within",
                       whole(std::max(1.0, std::ceil(100 * largest))));
  }
  if (!audit.obstacle.empty()) return fmt::format("Not checked against packets: {}.", audit.obstacle);
  return "Not checked against packets: no moment could be replayed.";
}

/// What the answer rests on, and what it leaves out.
std::string audit_scope(const Audit& audit) {
  std::vector<std::string> means;
  std::vector<std::string> missed;
  for (const NetworkAudit& found : by_network(audit)) {
    if (found.errors.empty()) {
      missed.push_back(found.label);
    } else {
      means.push_back(fmt::format("{} on {}", time_change_text(mean_of(found.errors)), found.label));
    }
  }
  std::vector<std::string> sentences;
  if (!means.empty())
    sentences.push_back(fmt::format("As packets, the average transfer took {}.", join(means, ", and ")));
  const std::int64_t replayed = replayed_moments(audit);
  const auto is_partial = [](const AuditedMoment& moment) { return moment.error && !moment.is_whole; };
  if (const std::int64_t partial = std::ranges::count_if(audit.moments, is_partial); partial > 0) {
    sentences.push_back(fmt::format(
        "At {}, only the traffic of the fullest links was replayed.",
        partial < replayed ? fmt::format("{} of them", partial) : (replayed > 1 ? "each moment" : "that moment")));
  }
  const std::int64_t too_large = std::ranges::count(audit.moments, kMomentTooLarge, &AuditedMoment::obstacle);
  if (too_large > 0) {
    sentences.push_back(
        fmt::format("{} would have taken too long.", counted(too_large, replayed > 0 ? "other moment" : "moment")));
  }
  const auto is_obstructed = [](const AuditedMoment& one) { return !one.error && one.obstacle != kMomentTooLarge; };
  if (const std::int64_t others = std::ranges::count_if(audit.moments, is_obstructed); others > 0) {
    const AuditedMoment& first = *std::ranges::find_if(audit.moments, is_obstructed);
    sentences.push_back(fmt::format("{} could not be replayed, {}because {}.", counted(others, "moment"),
                                    others > 1 ? "the first " : "",
                                    first.has_failed ? "the packets could not finish" : first.obstacle));
  }
  if (!means.empty() && !missed.empty())
    sentences.push_back(fmt::format("Nothing was checked on {}.", join(missed, " or ")));
  return join(sentences, " ");
}

std::string audit_advice(const Audit& audit) {
  if (audit.obstacle != kRunsTooShort &&
      std::ranges::count(audit.moments, kMomentTooLarge, &AuditedMoment::obstacle) == 0)
    return "";
  return fmt::format("--audit {0} checks {0} moments against packets, however long that takes.", kUsualAuditMoments);
}

Json moment_json(const AuditedMoment& moment) {
  Json json{{"design", moment.design},     {"seed", moment.seed},
            {"at_s", moment.at.seconds()}, {"full_backlog", moment.has_full_backlog},
            {"job", moment.job},           {"error", moment.error ? Json(*moment.error) : Json()}};
  if (!moment.error) {
    json["not_replayed"] = moment.obstacle;
    return json;
  }
  json.update({{"jobs", moment.jobs}, {"nics", moment.nics}, {"whole", moment.is_whole}});
  json["for_s"] = moment.length.seconds();
  return json;
}

TextTable moments_table(const Json& moments) {
  TextTable table{.text_columns = 4};
  table.add({"design", "moment", "drawn for the job", "replayed", "time as packets"});
  for (const Json& moment : moments) {
    const TextTable::Cell when(readable_seconds(moment.at("at_s")),
                               fmt::format("seed {}{}", moment.at("seed").get<std::uint64_t>(),
                                           moment.at("full_backlog").get<bool>() ? ", with a full backlog" : ""));
    if (moment.at("error").is_null()) {
      table.add({moment.value("design", ""), when, moment.value("job", ""),
                 TextTable::Cell("nothing", moment.value("not_replayed", "")), "-"});
      continue;
    }
    const TextTable::Cell replayed(
        fmt::format("{} of {}, for {}", counted(moment.at("nics"), "NIC"), counted(moment.at("jobs"), "job"),
                    readable_seconds(moment.at("for_s"))),
        moment.at("whole").get<bool>() ? "all that can affect the job" : "only the fullest links");
    table.add({moment.value("design", ""), when, moment.value("job", ""), replayed,
               fmt::format("{:+.1f}%", 100 * moment.at("error").get<double>())});
  }
  return table;
}

}  // namespace

Json json_of(const Audit& audit) {
  const std::int64_t replayed = replayed_moments(audit);
  Json json{{"requested", audit.requested == kAffordableMoments ? Json() : Json(audit.requested)},
            {"answer", audit_answer(audit)},
            {"scope", audit_scope(audit)},
            {"advice", audit_advice(audit)},
            {"checked", replayed},
            {"largest_error", replayed > 0 ? Json(largest_error(audit)) : Json()},
            {"mean_errors", Json::object()},
            {"moments", Json::array()}};
  for (const NetworkAudit& found : by_network(audit)) {
    if (found.errors.empty()) continue;
    for (const auto& [name, label] : found.network->designs) json["mean_errors"][name] = mean_of(found.errors);
  }
  for (const AuditedMoment& moment : audit.moments) json["moments"].push_back(moment_json(moment));
  return json;
}

Table audit_table(const Audit& audit) {
  using Row = const AuditedMoment&;
  TableBuilder table("audit", audit.moments);
  table.text("design", [](Row r) -> std::string_view { return r.design; });
  table.integer("seed", "index", [](Row r) { return static_cast<std::int64_t>(r.seed); });
  table.integer("full_backlog", "flag", [](Row r) { return static_cast<int>(r.has_full_backlog); });
  table.time("at_s", [](Row r) { return r.at; });
  table.text("job", [](Row r) -> std::string_view { return r.job; });
  table.number("error", "ratio", [](Row r) { return r.error; });
  table.integer("jobs", "count", [](Row r) { return only_if(r.error.has_value(), r.jobs); });
  table.integer("nics", "count", [](Row r) { return only_if(r.error.has_value(), r.nics); });
  table.integer("whole", "flag", [](Row r) { return only_if<std::int64_t>(r.error.has_value(), r.is_whole ? 1 : 0); });
  table.time("for_s", [](Row r) { return only_if(r.error.has_value(), r.length); });
  table.text("not_replayed", [](Row r) -> std::string_view { return r.obstacle; });
  return table.finish();
}

std::vector<std::string> audit_warnings(const Audit& audit) {
  std::vector<std::string> warnings;
  for (const NetworkAudit& found : by_network(audit)) {
    if (!found.failure.empty()) {
      warnings.push_back(fmt::format("on {}, the audit's packets could not finish, which flows do not show: {}",
                                     printable(found.label), found.failure));
    }
    if (found.errors.empty() || std::abs(mean_of(found.errors)) <= kLargeFlowError) continue;
    warnings.push_back(fmt::format(
        "on {}, transfers took {} as packets than as flows, over {}. Only the verdict allows for that, and waits and "
        "job times are those of flows. `zoom` shows the queues of a moment.",
        printable(found.label), time_change_text(mean_of(found.errors)), counted(std::ssize(found.errors), "moment")));
  }
  return warnings;
}

void open_with_audit(Document& document, const Json& summary) {
  if (!summary.contains("audit")) return;
  const Json& audit = summary["audit"];
  if (document.opening.parts.empty()) {  // It has no verdict, so only a user who asked for moments is told.
    if (audit.at("requested") > 0) document.caveats.push_back(audit.value("answer", ""));
    return;
  }
  const std::string text = audit.value("answer", "") + ' ' + audit.value("scope", "");
  document.opening.parts.insert(document.opening.parts.begin(), {Paragraph{std::string(trim(text))}});
  if (const std::string advice = audit.value("advice", ""); !advice.empty()) document.caveats.push_back(advice);
}

void add_audit_section(Body& body, const Json& summary) {
  if (!summary.contains("audit") || summary["audit"].at("moments").empty()) return;
  body.add_detail(Heading{"Checked against packets",
                          "The runs model the network as flows. These moments of the leading designs were replayed "
                          "both as flows and as packets. A moment's chance of being drawn is in proportion to the GPU "
                          "time that waits for the network."});
  body.add_detail(moments_table(summary["audit"]["moments"]));
  body.add_detail(Caption{
      "The last column compares the time of the same transfers as packets and as flows. A mean error beyond its "
      "margin corrects the verdict's figure for that network, and the margin goes into the chances. The errors apply "
      "only to the time that jobs wait for the network, and say nothing of how well packets match real hardware."});
}

void add_audit_option(std::vector<std::string>& words, const Json& summary) {
  if (!summary.contains("audit") || summary["audit"].at("requested").is_null()) return;
  words.insert(words.end(), {"--audit", std::to_string(summary["audit"]["requested"].get<int>())});
}

}  // namespace tenantsim
