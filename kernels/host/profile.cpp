#include "host/profile.hpp"

#include <iomanip>
#include <sstream>

namespace tenantsim::probe {

namespace {

std::string json_string(const std::string& text) {
  std::ostringstream out;
  out << '"' << std::hex << std::setfill('0');
  for (const unsigned char c : text) {
    // Escaping all but printable ASCII keeps the file valid whatever a driver's message holds.
    if (c < ' ' || c > '~' || c == '"' || c == '\\')
      out << "\\u" << std::setw(4) << static_cast<int>(c);
    else
      out << c;
  }
  out << '"';
  return out.str();
}

std::string object(const Fields& fields) {
  std::string members;
  for (const Field& field : fields) {
    if (!members.empty()) members += ", ";
    members += json_string(field.name) + ": " + (field.number ? field.text : json_string(field.text));
  }
  return "{" + members + "}";
}

Fields fields_of(const Measurement& measurement) {
  const Timing& timing = measurement.timing;
  Fields fields{{"test", measurement.test}};
  fields.insert(fields.end(), measurement.fields.begin(), measurement.fields.end());
  fields.insert(fields.end(), {{"median_us", timing.median_us},
                               {"p10_us", timing.p10_us},
                               {"p90_us", timing.p90_us},
                               {"repeats", timing.repeats}});
  return fields;
}

Fields fields_of(const Omission& omission) { return {{"test", omission.test}, {"reason", omission.reason}}; }

template <class Item>
std::string list(const std::vector<Item>& items) {
  std::string lines;
  for (const Item& item : items) lines += (lines.empty() ? "\n  " : ",\n  ") + object(fields_of(item));
  return "[" + lines + "]";
}

}  // namespace

std::string json_of(const Profile& profile) {
  const Hardware& gpu = profile.gpu;
  const Fields hardware{{"name", gpu.name},
                        {"count", gpu.count},
                        {"sms", gpu.sms},
                        {"memory_bytes", gpu.memory_bytes},
                        {"compute_capability", gpu.compute_capability}};
  Fields software{{"cuda", profile.software.cuda}};
  if (!profile.software.nccl.empty()) software.emplace_back("nccl", profile.software.nccl);
  std::ostringstream out;
  out << kProfileOpening << R"( "version": 1, "excludes_host": true,)" << '\n';
  out << R"( "gpu": )" << object(hardware) << ",\n";
  out << R"( "software": )" << object(software) << ",\n";
  out << R"( "measurements": )" << list(profile.measurements) << ",\n";
  out << R"( "not_measured": )" << list(profile.not_measured) << "}\n";
  return out.str();
}

}  // namespace tenantsim::probe
