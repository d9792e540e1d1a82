// Accounts and QOS: `sacctmgr -P show assoc`, `sacctmgr -P show qos`, and `sacctmgr dump`.

#include <algorithm>
#include <array>
#include <set>

#include <boost/program_options/parsers.hpp>
#include <fmt/core.h>

#include "io/import/format.hpp"
#include "io/import/sacctmgr_record.hpp"
#include "io/text/csv_table.hpp"
#include "sim/error.hpp"
#include "sim/registry.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr std::array<std::string_view, 5> kDumpKinds{"cluster", "parent", "account", "user", "qos"};

class SacctmgrReader {
 public:
  SacctmgrReader(const TextFile& file, Site& site) : file_(file), site_(site) {}

  void read_table() {
    const std::array<std::string, 12> known{"preempt", "maxtrespu", "account", "user",        "share",      "fairshare",
                                            "name",    "priority",  "grptres", "grptresmins", "parentname", "par name"};
    const CsvTable table(file_, CsvHeader::find(file_.text, known));
    const CsvHeader& header = table.header();
    if (header.matches < 2) {
      throw InputError(fmt::format(
          "{}:{}: this output has padded columns, in which sacctmgr truncates long values. Run sacctmgr again with -P.",
          file_.name, header.line));
    }
    for (const char* name : {"account", "user", "share", "name", "priority", "grptres"}) table.find(name);
    if (table.rows() == 0) ignored_.insert("the whole file, since it has no rows");
    const bool has_parents = header.column("parentname") || header.column("par name");
    const std::vector<std::string> above = has_parents ? std::vector<std::string>() : parents_by_indent(table);
    for (std::size_t row = 0; row < table.rows(); ++row) {
      SacctmgrRecord record;
      for (std::size_t c = 0; c < header.names.size(); ++c) record.set(header.names[c], table.cell(row, c));
      at(table.line(row), [&] {
        const std::string user = record.take({"user"});
        const std::string parent = above.empty() ? record.take({"parentname", "parname"}) : above[row];
        cluster_ = record.take({"cluster"});
        if (row + 1 == table.rows() && lower(table.cell(row, 0)) == "total" && parent.empty() && user.empty()) {
          ignored_.insert(fmt::format("line {}, which looks like a row of totals", table.line(row)));
        } else if (header.column("account")) {
          add_account(record.take({"account"}), user, parent, record);
        } else {
          add_qos(record.take({"name"}), record);
        }
      });
    }
    if (header.column("account") && !has_parents && above.empty())
      ignored_.insert(
          "the account hierarchy, since there is no ParentName column. Import the file of `sacctmgr dump` instead");
  }

  /// "Account - 'physics':FairShare=10:GrpTRES=gres/gpu=64", under the last "Parent - 'name'".
  void read_dump() {
    std::string above;
    std::string_view rest = file_.text;
    for (int number = 1; !rest.empty(); ++number) {
      const std::string line(trim(take_line(rest)));
      const std::size_t dash = line.find(" - ");
      const std::string kind = lower(trim(line.substr(0, dash)));
      const bool is_known = dash != std::string::npos && std::ranges::count(kDumpKinds, kind) > 0;
      if (!is_known && !line.starts_with('#') && line.find('\'') != std::string::npos) {
        throw InputError(
            fmt::format("{}:{}: a line must begin with Cluster, Parent, Account, User or QOS, followed by \" - \". "
                        "Correct it, or comment it out with #.",
                        file_.name, number));
      }
      if (!is_known) continue;
      std::vector<std::string> parts;
      for (std::string& part : boost::program_options::split_unix(line.substr(dash + 3), ":", "'\"", "")) {
        // A resource's type follows a colon too, unquoted: GrpTRES=gres/gpu:h100=8.
        const std::string last = parts.size() > 1 ? parts.back().substr(parts.back().find_last_of(",=") + 1) : "";
        if (lower(last).starts_with("gres/") &&
            lower(parts.back().substr(0, parts.back().find('='))).find("tres") != std::string::npos) {
          parts.back() += ':' + part;
        } else {
          parts.push_back(std::move(part));
        }
      }
      const std::string name(parts.empty() ? "" : trim(parts.front()));
      SacctmgrRecord record;
      for (const std::string& part : parts) {
        const std::size_t equals = part.rfind('=', part.find('='));
        if (equals != std::string::npos) record.set(part.substr(0, equals), part.substr(equals + 1));
      }
      at(number, [&] {
        if (kind == "cluster") {  // Its line is the root account's.
          cluster_ = name;
          add_account("root", "", "", record);
        }
        if (kind == "parent") above = name;
        if (kind == "qos") add_qos(name, record);
        if (kind == "account") add_account(name, "", above, record);
        if (kind == "user") add_account(above, name, "", record);
      });
    }
  }

  void finish() { site_.leave_out(file_.name, ignored_); }

 private:
  void at(int line, auto action) {
    place_ = fmt::format("{}:{}", file_.name, line);
    try {
      action();
    } catch (const ValueError& error) {
      throw InputError(fmt::format("{}: {}", place_, error.what()));
    }
  }

  /// Each row's parent account, from the indentation of `show assoc tree` (one space per level). Empty for any other
  /// output.
  std::vector<std::string> parents_by_indent(const CsvTable& table) const {
    const std::optional<std::size_t> column = table.header().column("account");
    std::vector<std::string> parents;
    std::vector<std::string> path;
    std::string_view rest = file_.text;
    for (int number = 1; column && parents.size() < table.rows() && !rest.empty(); ++number) {
      const std::string_view line = take_line(rest);
      if (number != table.line(parents.size())) continue;
      const std::vector<std::string> cells = split(line, table.header().separator);
      const std::size_t depth = *column < cells.size() ? cells[*column].find_first_not_of(' ') : std::string::npos;
      const std::string account(table.cell(parents.size(), *column));
      if (depth > path.size() || (depth == 0) != (account == "root")) return {};
      path.resize(depth);
      parents.push_back(path.empty() ? "" : path.back());
      path.push_back(account);
    }
    return parents.size() == table.rows() ? parents : std::vector<std::string>();
  }

  static void require_name(const std::string& name) {
    if (name.empty()) throw ValueError("this account or QOS has no name. Add one.");
  }

  void add_account(const std::string& owner, const std::string& member, const std::string& parent,
                   SacctmgrRecord& record) {
    require_name(owner);
    SiteAccount account{member.empty() ? owner : owner + '/' + member, {}, lower(cluster_), place_};
    if (member.empty() && !parent.empty()) account.parent = parent;
    account.is_for_one_partition = !record.take({"partition"}).empty();
    const std::string share = lower(record.take({"share", "fairshare"}));
    account.shares_with_parent = share == "parent" || share == "2147483647";
    if (!share.empty() && !account.shares_with_parent)
      account.share = std::clamp(static_cast<double>(parse_whole_number(share, "FairShare", 0x1p32)), 1e-6, 1e9);
    if (const std::string text = record.take({"priority"}); !text.empty() && text != "-1")
      account.priority = std::min<std::int64_t>(parse_whole_number(text, "Priority", 0x1p32), 1'000'000'000);
    account.default_qos = lower(record.take({"defqos", "defaultqos"}));
    account.allowed_qos = split_words(lower(record.take({"qos", "qoslevel"})), ", ");
    account.limits = record.take_limits();
    std::erase_if(account.limits.settings, [](const auto& limit) { return limit.first.front() == "per_account"; });
    record.list_rest(ignored_);
    site_.accounts.push_back(std::move(account));
  }

  /// A dump and a table may each give some of a QOS's fields.
  void add_qos(const std::string& name, SacctmgrRecord& record) {
    require_name(name);
    SiteQos qos = record.take_qos(ignored_);
    record.list_rest(ignored_);
    SiteQos& known = site_.qos.try_emplace(lower(name), qos).first->second;
    if (known.priority != qos.priority)
      throw ValueError(fmt::format("the QOS {} is listed twice, with different priorities. Remove one.", quote(name)));
    if (known.preempt.empty()) known.preempt = qos.preempt;
    known.settings.merge(qos.settings);
    known.as_victim.merge(qos.as_victim);
    known.limits.settings.merge(qos.limits.settings);
    known.limits.lost.merge(qos.limits.lost);
  }

  const TextFile& file_;
  Site& site_;
  std::string place_;
  std::string cluster_;
  std::set<std::string> ignored_;
};

bool is_dump_line(std::string_view line) {
  return std::ranges::any_of(kDumpKinds,
                             [&](std::string_view kind) { return line.starts_with(std::string(kind) + " - "); });
}

bool is_sacctmgr_header(std::string_view line) {
  const std::set<std::string> names = column_names(line);
  const auto has = [&](std::initializer_list<const char*> any) {
    return std::ranges::any_of(any, [&](const char* name) { return names.contains(name); });
  };
  // These are columns of sacct, squeue, sprio, sinfo and sshare.
  if (has({"jobid", "jobidraw", "state", "st", "rawshares", "normshares", "rawusage", "effectvusage", "levelfs"}))
    return false;
  if (has({"account"})) return has({"share", "fairshare", "grptres", "grptresmins", "parentname", "par"});
  return has({"name"}) && has({"priority", "grptres", "preempt", "maxtrespu"}) && !has({"user", "partition"});
}

template <void (SacctmgrReader::*kRead)()>
void read_sacctmgr(const TextFile& file, Site& site) {
  SacctmgrReader reader(file, site);
  (reader.*kRead)();
  reader.finish();
}

const Registry<ImportFormat>::Add kSacctmgrShow({.name = "sacctmgr -P show assoc or qos",
                                                 .matches_line = is_sacctmgr_header,
                                                 .read = read_sacctmgr<&SacctmgrReader::read_table>,
                                                 .is_slurms = true});
const Registry<ImportFormat>::Add kSacctmgrDump({.name = "sacctmgr dump",
                                                 .matches_line = is_dump_line,
                                                 .read = read_sacctmgr<&SacctmgrReader::read_dump>,
                                                 .is_slurms = true});

}  // namespace
}  // namespace tenantsim
