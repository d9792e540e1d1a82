// An audit as it is stored, and as a document shows it.

#pragma once

#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "metrics/table/table.hpp"
#include "render/document.hpp"
#include "studies/audit/audit.hpp"

namespace tenantsim {

/// The object `audit` of a study's summary.
nlohmann::json json_of(const Audit& audit);

/// The table `audit`, with a row for each moment that was drawn.
Table audit_table(const Audit& audit);

/// For each design on which packets could not finish, or found a large error.
std::vector<std::string> audit_warnings(const Audit& audit);

// These three take a study's summary, and do nothing for one that was stored without an audit.

/// The audit's result in a few sentences, for the first screen.
void open_with_audit(Document& document, const nlohmann::json& summary);
void add_audit_section(Body& body, const nlohmann::json& summary);
/// Adds --audit to the words of a command, if it was given.
void add_audit_option(std::vector<std::string>& words, const nlohmann::json& summary);

}  // namespace tenantsim
