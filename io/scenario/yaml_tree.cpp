#include "io/scenario/yaml_tree.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <sstream>
#include <utility>

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include "io/import/yaml_documents.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

class YamlTreeBuilder final : public YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  using YamlStyle = YAML::EmitterStyle::value;

 public:
  explicit YamlTreeBuilder(std::deque<YamlNode>& nodes) : nodes_(nodes) {}

  const std::vector<const YamlNode*>& documents() const { return documents_; }

  void OnDocumentStart(Mark mark) override {
    // At a comma outside any brackets, yaml-cpp would report empty documents for ever without moving on.
    if (std::exchange(document_start_, mark.pos) == mark.pos)
      throw YAML::ParserException(mark, "a stray comma or sign");
  }
  void OnDocumentEnd() override {}
  void OnNull(Mark mark, YAML::anchor_t anchor) override { add({}, mark, anchor); }
  void OnAlias(Mark /*mark*/, YAML::anchor_t anchor) override { attach(anchors_.at(anchor)); }
  void OnScalar(Mark mark, Text tag, YAML::anchor_t anchor, Text value) override {
    add({.kind = YamlNode::Kind::kScalar, .tag = tag, .text = value}, mark, anchor);
  }
  void OnSequenceStart(Mark mark, Text tag, YAML::anchor_t anchor, YamlStyle style) override {
    open_.push_back(
        add({.kind = YamlNode::Kind::kList, .is_flow = style == YamlStyle::Flow, .tag = tag}, mark, anchor));
  }
  void OnSequenceEnd() override { open_.pop_back(); }
  void OnMapStart(Mark mark, Text tag, YAML::anchor_t anchor, YamlStyle style) override {
    open_.push_back(add({.kind = YamlNode::Kind::kMap, .is_flow = style == YamlStyle::Flow, .tag = tag}, mark, anchor));
  }
  void OnMapEnd() override { open_.pop_back(); }

 private:
  YamlNode* add(YamlNode node, Mark mark, YAML::anchor_t anchor) {
    node.line = mark.line + 1;
    YamlNode* added = &nodes_.emplace_back(std::move(node));
    if (anchor != YAML::NullAnchor) anchors_[anchor] = added;
    attach(added);
    return added;
  }

  void attach(const YamlNode* node) {
    if (open_.empty()) return documents_.push_back(node);
    YamlNode& parent = *open_.back();
    (parent.is_map() && parent.keys.size() == parent.values.size() ? parent.keys : parent.values).push_back(node);
  }

  std::deque<YamlNode>& nodes_;
  std::vector<const YamlNode*> documents_;
  std::vector<YamlNode*> open_;  ///< The lists and maps that have begun and not ended, outermost first.
  std::map<YAML::anchor_t, const YamlNode*> anchors_;
  int document_start_ = -1;
};

/// A node that several aliases share is converted once, so that the emitter writes it once, with an anchor.
YAML::Node to_library_node(const YamlNode& node, std::map<const YamlNode*, YAML::Node>& converted) {
  if (const auto known = converted.find(&node); known != converted.end()) return known->second;
  YAML::Node result = node.is_scalar() ? YAML::Node(node.text)
                                       : YAML::Node(node.is_map()    ? YAML::NodeType::Map
                                                    : node.is_list() ? YAML::NodeType::Sequence
                                                                     : YAML::NodeType::Null);
  converted.emplace(&node, result);
  result.SetTag(node.tag);
  if (node.is_map() || node.is_list())
    result.SetStyle(node.is_flow ? YAML::EmitterStyle::Flow : YAML::EmitterStyle::Block);
  for (std::size_t i = 0; i < node.values.size(); ++i) {
    if (node.is_list()) {
      result.push_back(to_library_node(*node.values[i], converted));
    } else {
      const YAML::Node key = to_library_node(*node.keys[i], converted);
      result.force_insert(key, to_library_node(*node.values[i], converted));
    }
  }
  return result;
}

}  // namespace

YamlTree::YamlTree(std::string text) {
  YamlTreeBuilder builder(nodes_);
  try {
    std::istringstream stream(with_plain_yaml_blanks(std::move(text)));
    for (YAML::Parser parser(stream); parser.HandleNextDocument(builder);) {
    }
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::BAD_FILE)  // The message with which yaml-cpp reports its limit on depth.
      throw YamlError(error.mark.line + 1, "it is nested too deeply. Flatten it.");
    throw YamlError(
        error.mark.line + 1,
        fmt::format("this is not valid YAML: {}. Check the indentation (plain spaces only), brackets and quotes.",
                    printable(error.msg)));
  }
  if (nodes_.empty()) nodes_.emplace_back();
  const std::vector<const YamlNode*>& documents = builder.documents();
  if (documents.size() > 1 && !std::all_of(documents.begin() + 1, documents.end(), std::mem_fn(&YamlNode::is_null)))
    throw YamlError(documents[1]->line, "a second YAML document begins here. Keep one scenario to a file.");
}

std::string flow_text(const YamlNode& node) {
  std::map<const YamlNode*, YAML::Node> converted;
  YAML::Emitter text;
  text.SetMapFormat(YAML::Flow);
  text.SetSeqFormat(YAML::Flow);
  text << to_library_node(node, converted);
  return text.c_str();
}

}  // namespace tenantsim
