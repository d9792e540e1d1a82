#pragma once

#include <string>
#include <vector>

#include <yaml-cpp/yaml.h>

namespace tenantsim {

/// Replaces the blanks that yaml-cpp takes for part of a word: line ends that are lone CRs, and the no-break spaces
/// with which a web page indents and separates. One inside a name stays.
std::string with_plain_yaml_blanks(std::string text);

/// YAML::LoadAll, which by itself finds empty documents without end at a comma outside any brackets. Throws
/// YAML::Exception.
std::vector<YAML::Node> yaml_documents(const std::string& saved);

}  // namespace tenantsim
