#include "io/import/yaml_documents.hpp"

#include <algorithm>
#include <sstream>
#include <string_view>
#include <utility>

#include <yaml-cpp/eventhandler.h>

#include "io/text/words.hpp"

namespace tenantsim {
namespace {

/// Throws if a document begins where the one before it did.
class ProgressCheck final : public YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;

 public:
  void OnDocumentStart(Mark mark) override {
    if (std::exchange(began_, mark.pos) == mark.pos) throw YAML::ParserException(mark, "a stray comma or sign");
  }
  void OnDocumentEnd() override {}
  void OnNull(Mark /*mark*/, YAML::anchor_t /*anchor*/) override {}
  void OnAlias(Mark /*mark*/, YAML::anchor_t /*anchor*/) override {}
  void OnScalar(Mark /*mark*/, Text /*tag*/, YAML::anchor_t /*anchor*/, Text /*value*/) override {}
  void OnSequenceStart(Mark /*mark*/, Text /*tag*/, YAML::anchor_t /*anchor*/,
                       YAML::EmitterStyle::value /*style*/) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark /*mark*/, Text /*tag*/, YAML::anchor_t /*anchor*/,
                  YAML::EmitterStyle::value /*style*/) override {}
  void OnMapEnd() override {}

 private:
  int began_ = -1;
};

}  // namespace

std::string with_plain_yaml_blanks(std::string text) {
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  if (!has_substring(text, kNoBreakSpace)) return text;
  std::string plain;
  for (std::string_view rest = text; !rest.empty();) {
    const bool is_layout =
        rest.starts_with(kNoBreakSpace) && (plain.empty() || has_substring("\n :,-", {&plain.back(), 1}));
    plain += is_layout ? ' ' : rest.front();
    rest.remove_prefix(is_layout ? kNoBreakSpace.size() : 1);
  }
  return plain;
}

std::vector<YAML::Node> yaml_documents(const std::string& saved) {
  const std::string text = with_plain_yaml_blanks(saved);
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  for (ProgressCheck check; parser.HandleNextDocument(check);) {
  }
  return YAML::LoadAll(text);
}

}  // namespace tenantsim
