// SPDX-License-Identifier: GPL-2.0
// Prints what TraceEvent makes of a NetTrace file: its count of lost events, then ours, as JSON lines.
using System;
using System.Collections.Generic;
using System.Text.Json;
using Microsoft.Diagnostics.Tracing.Etlx;

using var log = new TraceLog(TraceLog.CreateFromEventPipeDataFile(args[0]));
using var output = new System.IO.StreamWriter(Console.OpenStandardOutput());
output.WriteLine(log.EventsLost);
foreach (var e in log.Events) {
	if (e.ProviderName != "Sdepot")
		continue;
	var stack = new List<string>();
	for (var frame = e.CallStack(); frame != null; frame = frame.Caller)
		stack.Add(frame.CodeAddress.ModuleName + "!" + frame.CodeAddress.FullMethodName);
	var row = new Dictionary<string, object> {
		["name"] = e.EventName, ["tid"] = e.ThreadID, ["ms"] = e.TimeStampRelativeMSec, ["stack"] = stack,
	};
	foreach (var field in e.PayloadNames)
		row[field] = e.PayloadByName(field);
	output.WriteLine(JsonSerializer.Serialize(row));
}
