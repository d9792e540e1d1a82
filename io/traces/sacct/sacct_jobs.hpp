#pragma once

#include <string_view>

#include "io/traces/job_log.hpp"

namespace tenantsim {

inline constexpr std::string_view kSacctExport =
    "Export with: sacct --allusers --allocations --parsable2 --duplicates --starttime 2025-01-01 --format "
    "JobID,User,Account,Partition,QOS,Reservation,State,Constraints,Submit,Eligible,Start,End,Elapsed,Timelimit,"
    "Priority,NodeList,ReqTRES,AllocTRES,SubmitLine";

/// Which of sacct's fields hold what, given those that a file has.
LogFormat sacct_format(const CsvHeader& header);

/// The jobs in a table of sacct's fields. Throws InputError.
Trace sacct_jobs(const CsvTable& table, TraceConfig config);

}  // namespace tenantsim
