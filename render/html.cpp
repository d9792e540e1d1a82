// The page is built as a tree of elements, so that no text can be taken for markup.

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include <fmt/format.h>
#include <pugixml.hpp>

#include "io/files/embedded.hpp"
#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "render/document.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr std::string_view kPageTemplate = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
{}
<style>{}</style>
</head>
<body>
{}
<script>{}</script>
<script>{}{}</script>
</body>
</html>
)";

pugi::xml_node add_element(pugi::xml_node parent, const char* tag, std::string_view classes = {},
                           std::string_view text = {}) {
  pugi::xml_node child = parent.append_child(tag);
  if (!classes.empty()) child.append_attribute("class") = std::string(classes).c_str();
  if (!text.empty()) child.text() = printable(text).c_str();
  return child;
}

std::string markup_of(pugi::xml_node node) {
  std::ostringstream out;
  node.print(out, "", pugi::format_raw | pugi::format_no_empty_element_tags | pugi::format_attribute_single_quote);
  return out.str();
}

/// What report.js reads. Numbers have six digits, which is more than a chart can show.
std::string chart_json(const Chart& chart) {
  using Json = nlohmann::json;
  const auto rounded = [](const std::vector<double>& values) {
    Json list = Json::array();
    for (const double value : values)
      list.push_back(std::isnormal(value) ? std::stod(fmt::format("{:.6g}", value)) : value);
    return list;
  };
  Json json{{"kind", std::array{"bars", "ranges", "areas", "lines", "points"}.at(static_cast<std::size_t>(chart.kind))},
            {"xLabel", chart.x_label},
            {"yLabel", chart.y_label},
            {"categories", chart.categories},
            {"series", Json::array()}};
  for (const Series& series : chart.series) {
    const int colour = series.colour >= 0 ? series.colour : static_cast<int>(json["series"].size());
    json["series"].push_back({{"name", series.name},
                              {"x", rounded(series.x)},
                              {"y", rounded(series.y)},
                              {"xEnds", rounded(series.x_ends)},
                              {"yEnds", rounded(series.y_ends)},
                              {"labels", series.labels},
                              {"guide", series.is_guide},
                              {"colour", colour}});
  }
  return compact_json(json);
}

void add_table_cell(pugi::xml_node line, const char* tag, const TextTable::Cell& cell, bool is_text) {
  const std::size_t indent = std::min(cell.text.find_first_not_of(' '), cell.text.size());
  const std::string_view classes = !is_text ? "" : indent > 0 ? "text indented" : "text";
  pugi::xml_node element = add_element(line, tag, classes, std::string_view(cell.text).substr(indent));
  if (!cell.note.empty()) add_element(element, "small", "", cell.note);
  if (!cell.shade) return;
  // The accent colour, from nearly clear to nearly solid, with white text where black would be hard to read.
  element.append_attribute("style") = fmt::format("background: rgba(51, 34, 136, {:.2f}); color: {}",
                                                  0.04 + 0.86 * *cell.shade, *cell.shade > 0.55 ? "#fff" : "#000")
                                          .c_str();
}

/// Adds parts to an element, or to the last section that it started there.
class HtmlWriter {
 public:
  explicit HtmlWriter(pugi::xml_node root) : root_(root), parent_(root) {}

  void write(const Body& body) {
    for (const DocumentPart& part : body.parts) {
      if (part.visibility != DocumentPart::Visibility::kTerminalOnly) std::visit(*this, part.content);
    }
  }

  void operator()(const Heading& section) {
    parent_ = add_element(root_, "section");
    add_element(parent_, "h2", "", section.heading);
    if (!section.introduction.empty()) add_element(parent_, "p", "introduction", section.introduction);
  }
  void operator()(const Subheading& heading) const { add_element(parent_, "h3", "", heading.text); }
  void operator()(const Paragraph& paragraph) const { add_element(parent_, "p", "", paragraph.text); }
  void operator()(const Caption& caption) const { add_element(parent_, "p", "caption", caption.text); }
  void operator()(const BulletList& list) const {
    const pugi::xml_node all = add_element(parent_, "ul");
    for (const std::string& item : list.items) add_element(all, "li", "", item);
  }
  void operator()(const Preformatted& part) const {
    const pugi::xml_node all = add_element(parent_, "pre");
    for (const std::string& line : part.lines) add_element(all, "code", "", line.empty() ? " " : line);
  }
  void operator()(const TextTable& table) const {
    const bool is_heat_map = std::ranges::any_of(table.rows, [](const TextTable::Row& row) {
      return std::ranges::any_of(row.cells, [](const TextTable::Cell& cell) { return cell.shade.has_value(); });
    });
    const pugi::xml_node element = add_element(add_element(parent_, "div", "wide"), "table", is_heat_map ? "heat" : "");
    const pugi::xml_node head = add_element(element, "thead");
    pugi::xml_node group = add_element(element, "tbody");
    const std::size_t columns = table.columns();
    for (const TextTable::Row& row : table.rows) {
      if (row.cells.empty()) {
        if (!group.first_child().empty()) group = add_element(element, "tbody");
        continue;
      }
      const bool is_header = table.has_header && &row == table.rows.data();
      const pugi::xml_node line = add_element(is_header ? head : group, "tr");
      for (std::size_t i = 0; i < columns; ++i) {
        add_table_cell(line, is_header ? "th" : "td", i < row.cells.size() ? row.cells[i] : TextTable::Cell(),
                       i < table.text_columns);
      }
    }
  }
  void operator()(const KeyFigures& figures) const {
    const pugi::xml_node tiles = add_element(parent_, "div", "tiles");
    for (const auto& [label, value] : figures.entries) {
      const pugi::xml_node tile = add_element(tiles, "div");
      add_element(tile, "b", "", value);
      add_element(tile, "span", "", label);
    }
  }
  void operator()(const Chart& chart) const {
    const pugi::xml_node figure = add_element(parent_, "figure");
    if (!chart.title.empty()) add_element(figure, "figcaption", "", chart.title);
    pugi::xml_node box = add_element(figure, "div", "chart");
    box.append_attribute("data-chart") = chart_json(chart).c_str();
    pugi::xml_node canvas = add_element(box, "canvas");
    canvas.append_attribute("role") = "img";
    canvas.append_attribute("aria-label") = printable(chart.title.empty() ? chart.x_label : chart.title).c_str();
  }
  void operator()(const ChartGrid& grid) const {
    const HtmlWriter inside(add_element(parent_, "div", grid.is_tall ? "grid tall" : "grid"));
    for (const Chart& chart : grid.charts) inside(chart);
  }
  void operator()(const Picture& picture) const {
    add_element(parent_, "figure").append_buffer(picture.svg.data(), picture.svg.size());
  }
  void operator()(const Tabs& tabs) const {
    const pugi::xml_node all = add_element(parent_, "div", "tabs");
    const pugi::xml_node buttons = add_element(all, "nav", "", tabs.prompt);
    for (std::size_t i = 0; i < tabs.bodies.size(); ++i) {
      add_element(buttons, "button", "", tabs.names.at(i)).append_attribute("aria-pressed") = i == tabs.selected;
      pugi::xml_node panel = add_element(all, "div");
      if (i != tabs.selected) panel.append_attribute("hidden");
      HtmlWriter(panel).write(tabs.bodies[i]);
    }
  }

 private:
  pugi::xml_node root_;
  pugi::xml_node parent_;
};

void add_boxed_list(pugi::xml_node parent, std::string_view classes, std::string_view heading,
                    const std::vector<std::string>& items) {
  if (items.empty()) return;
  const HtmlWriter box(add_element(parent, "div", classes));
  box(Subheading{std::string(heading)});
  box(BulletList{items});
}

}  // namespace

std::string html_page(const Document& document) {
  pugi::xml_document tree;  // NOLINT(misc-const-correctness): it changes through its nodes, which are handles.
  const std::string command = "tenantsim " + document.command;
  const pugi::xml_node title = add_element(tree.root(), "title", "", command);
  const pugi::xml_node content = add_element(tree.root(), "main");
  const bool has_answer = !document.answer.empty();
  add_element(content, "p", "context", has_answer ? command + " · " + document.title : command);
  add_element(content, "h1", "", has_answer ? document.answer : document.title);
  const bool is_live = !document.contest_json.empty();
  if (is_live || !document.opening.parts.empty()) {
    pugi::xml_node opening = add_element(content, "div", "opening");
    if (is_live) opening.append_attribute("data-contest") = document.contest_json.c_str();
    add_element(opening, "p", "settling", document.settling);
    HtmlWriter(opening).write(document.opening);
  }
  add_boxed_list(content, "box", document.caveats_heading, document.caveats);
  add_boxed_list(content, "box warning", "Warnings", document.warnings);
  HtmlWriter(content).write(document.body);
  return fmt::format(kPageTemplate, markup_of(title), embedded_file("page/report.css"), markup_of(content),
                     embedded_file("chart.min.js"), embedded_file("page/report.js"),
                     is_live ? embedded_file("page/verdict.js") : "");
}

}  // namespace tenantsim
