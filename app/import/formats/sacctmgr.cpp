// Accounts and QOS: `sacctmgr -P show assoc`, `sacctmgr -P show qos`, and `sacctmgr dump`.

#include <algorithm>
#include <array>
#include <set>

#include <boost/program_options/parsers.hpp>
#include <fmt/core.h>

#include "app/import/site.hpp"
#include "models/workload/traces/csv_table.hpp"
#include "sim/error.hpp"
#include "sim/registry.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr std::array<std::string_view, 5> kDumpKinds{"cluster", "parent", "account", "user", "qos"};

/// An account, a user or a QOS. Keys are in lower case, without spaces.
class Record {
 public:
  void set(const std::string& key, std::string_view value) {
    std::string folded = lower(key);
    std::erase(folded, ' ');
    if (!value.empty()) values_[folded] = {key, std::string(value)};
  }

  /// The first that it has of these names for one thing.
  std::string take(std::initializer_list<std::string> keys) {
    std::string found;
    for (const std::string& key : keys) {
      if (const auto node = values_.extract(key); node && found.empty()) found = node.mapped().value;
    }
    return found;
  }

  void list_unread(std::set<std::string>& keys) const {
    for (const auto& [folded, pair] : values_) keys.insert(pair.name);
  }

 private:
  std::map<std::string, Named<std::string>> values_;
};

class Reader {
 public:
  Reader(const TextFile& file, Site& site) : file_(file), site_(site) {}

  void read_table() {
    const std::array<std::string, 7> known{"account", "user", "share", "fairshare", "name", "priority", "grptres"};
    const CsvTable table(file_, CsvHeader::find(file_.text, known));
    if (table.header().matches < 2) {
      throw InputError(
          fmt::format("{}:{}: these columns are padded, and sacctmgr cuts long values short in them. Run "
                      "it again with -P.",
                      file_.name, table.header().line));
    }
    const CsvHeader& header = table.header();
    if (header.column("account") && !header.column("parentname") && !header.column("par name"))
      unread_.insert("which account is under which, since there is no ParentName. Import `sacctmgr dump` instead");
    if (table.rows() == 0) unread_.insert("anything, since it has no rows");
    for (std::size_t row = 0; row < table.rows(); ++row) {
      Record record;
      for (std::size_t c = 0; c < table.header().names.size(); ++c)
        record.set(table.header().names[c], table.cell(row, c));
      at(table.line(row), [&] {
        if (!table.header().column("account")) return add_qos(record.take({"name"}), record);
        const std::string account = record.take({"account"});
        const std::string user = record.take({"user"});
        const std::string parent = record.take({"parentname", "parname"});
        if (row + 1 < table.rows() || lower(table.cell(row, 0)) != "total" || !parent.empty() || !user.empty())
          return add_account(account, user, parent, record);
        unread_.insert(fmt::format("line {}, which looks like a row of totals", table.line(row)));
      });
    }
  }

  /// "Account - 'physics':FairShare=10:GrpTRES=gres/gpu=64", under the last "Parent - 'name'".
  void read_dump() {
    std::string above;
    std::string_view rest = file_.text;
    for (int number = 1; !rest.empty(); ++number) {
      const std::string line(trim(take_line(rest)));
      const std::size_t dash = line.find(" - ");
      const std::string kind = lower(trim(line.substr(0, dash)));
      if (dash == std::string::npos || std::ranges::count(kDumpKinds, kind) == 0) continue;
      const std::vector<std::string> parts = boost::program_options::split_unix(line.substr(dash + 3), ":", "'\"", "");
      const std::string name(parts.empty() ? "" : trim(parts.front()));
      Record record;
      for (const std::string& part : parts) {
        const std::size_t equals = part.rfind('=', part.find('='));
        if (equals != std::string::npos) record.set(part.substr(0, equals), part.substr(equals + 1));
      }
      at(number, [&] {
        if (kind == "parent") above = name;
        if (kind == "qos") add_qos(name, record);
        if (kind == "account") add_account(name, "", above, record);
        if (kind == "user") add_account(above, name, "", record);
      });
    }
  }

  void finish() {
    if (unread_.empty()) return;
    site_.left_out.push_back(
        fmt::format("{}: {}.", file_.name, printable(join({unread_.begin(), unread_.end()}, ", "))));
  }

 private:
  void at(int line, auto action) const {
    try {
      action();
    } catch (const ValueError& error) {
      throw InputError(fmt::format("{}:{}: {}", file_.name, line, error.what()));
    }
  }

  /// Of "cpu=64,gres/gpu=8". A limit for all GPUs stands for those of single types.
  std::optional<std::int64_t> gpus_in(Record& record, const std::string& key, double most) {
    std::optional<std::int64_t> all;
    for (const std::string& item : split(lower(record.take({lower(key)})), ',')) {
      if (item.starts_with("gres/gpu=") && !item.ends_with("=-1")) {
        all = whole_number(item.substr(item.find('=') + 1), key, most);
      } else if (!item.empty()) {
        unread_.insert(fmt::format("{} of {}", key, item.substr(0, item.find('='))));
      }
    }
    return all;
  }

  void take_limits(Record& record, SiteAccount& account) {
    if (account.name.empty() || account.name.ends_with('/')) throw ValueError("it has no name. Give it one.");
    account.most_gpus = gpus_in(record, "GrpTRES", 4e6);
    account.gpu_minutes = gpus_in(record, "GrpTRESMins", 1e15);
    record.take({"cluster", "description", "organization", "defaultaccount", "adminlevel", "id", "lft"});
    record.list_unread(unread_);
  }

  void add_account(const std::string& owner, const std::string& member, const std::string& parent, Record& record) {
    if (owner == "root") return;
    if (!record.take({"partition"}).empty()) {
      unread_.insert("associations for one partition");
      return;
    }
    SiteAccount account{member.empty() ? owner : owner + '/' + member, parent == "root" ? "" : parent};
    const std::string share = lower(record.take({"share", "fairshare"}));
    if (share == "parent" || share == "2147483647") {
      unread_.insert("FairShare=parent");
    } else if (!share.empty()) {
      account.share = std::max(1e-6, static_cast<double>(whole_number(share, "FairShare")));
    }
    account.default_qos = record.take({"defqos", "defaultqos"});
    take_limits(record, account);
    site_.accounts.push_back(std::move(account));
  }

  void add_qos(const std::string& name, Record& record) {
    SiteQos qos{{name}};
    if (const std::string text = record.take({"priority"}); !text.empty())
      qos.priority = whole_number(text, "Priority");
    take_limits(record, qos);
    site_.qos.push_back(std::move(qos));
  }

  const TextFile& file_;
  Site& site_;
  std::set<std::string> unread_;
};

bool is_dump_line(std::string_view line) {
  return std::ranges::any_of(kDumpKinds,
                             [&](std::string_view kind) { return line.starts_with(std::string(kind) + " - "); });
}

bool is_header(std::string_view line) {
  const auto has = [&](std::string_view word) { return line.find(word) != std::string_view::npos; };
  if (line.starts_with('#') || has("=") || has(":") || has("jobid")) return false;
  return (has("account") && (has("share") || has("grptres"))) || (has("name") && has("priority")) ||
         (has("name") && has("grptres"));
}

template <void (Reader::*kRead)()>
void read(const TextFile& file, Site& site) {
  Reader reader(file, site);
  (reader.*kRead)();
  reader.finish();
}

const Registry<ImportFormat>::Add kShow({"sacctmgr -P show assoc or qos", is_header, read<&Reader::read_table>});
const Registry<ImportFormat>::Add kDump({"sacctmgr dump", is_dump_line, read<&Reader::read_dump>});

}  // namespace
}  // namespace tenantsim
