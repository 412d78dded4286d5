# SPDX-License-Identifier: GPL-2.0
# From tshark's JSON to the keys of dctest's rows.
def hex: ltrimstr("0x") | explode | reduce .[] as $digit (0; 16 * . + $digit % 32 % 16 + (if $digit > 57 then 9 else 0 end));
def number: if . == null then null elif startswith("0x") then hex else tonumber end;
def field($name): first(.. | objects | .[$name] | values | if type == "array" then first else . end) // null;
def flag($name): field($name) | if . == null then null else . == "1" end;
def part($title): first(.. | objects | to_entries[] | select(.key | test($title)) | .value) // null;
def table($name): [range(8) as $i | field("lldp.dcbx.\($name)\($i)") | number | values] | if . == [] then null else . end;
def algorithms: table("ieee.ets.tsa") | if . then map(["strict", "cbs", "ets"][.]) else . end;
def willing: if field("lldp.dcbx.ieee.willing") then flag("lldp.dcbx.ieee.willing") else flag("lldp.dcbx.feature.willing") end;
def application:
	(.["lldp.dcbx.feature.app.proto"] | number) as $protocol |
	(if has("lldp.dcbx.iee.app.sf") then [null, "ethertype", "tcp", "udp", "port", "dscp"][.["lldp.dcbx.iee.app.sf"] | number]
	 else ["ethertype", "port"][.["lldp.dcbx.feature.app.sf"] | number] end) as $kind |
	(if $kind == "ethertype" then .["lldp.dcbx.feature.app.proto"] else $protocol end) as $shown |
	"\($kind)/\($shown):\(.["lldp.dcbx.ieee.app.prio"] // .["lldp.dcbx.feature.app.prio"] | number)";

map(._source.layers) | group_by(.eth["eth.src"]) | map(last | .eth["eth.src"] as $peer | .lldp |
	part("Priority Flow Control|Priority-Based Flow") as $pfc |
	part("ETS Configuration|Priority Groups") as $ets |
	part("ETS Recommendation") as $recommended | {
		peer: $peer,
		chassis_id: (field("lldp.chassis.id.mac") // field("lldp.chassis.id")),
		port_id: (field("lldp.port.id.mac") // field("lldp.port.id")),
		system_name: field("lldp.tlv.system.name"),
		ttl_s: (field("lldp.time_to_live") | number),
		cee_sequence: (field("lldp.dcbx.control.seq") | number),
		cee_acknowledged: (field("lldp.dcbx.control.ack") | number),
		pfc_willing: ($pfc | willing),
		pfc_priorities: ($pfc | table("feature.pfc.prio") | if . then indices(1) else . end),
		pfc_max_classes: ($pfc | field("lldp.dcbx.ieee.pfc.numtcs") // field("lldp.dcbx.feature.pfc.numtcs") | number),
		pfc_macsec_bypass: ($pfc | flag("lldp.dcbx.ieee.pfc.mbc")),
		ets_willing: ($ets | willing),
		ets_credit_shaper: ($ets | flag("lldp.dcbx.ieee.ets.cbs")),
		# tshark shows the field, in which 0 stands for 8.
		ets_max_classes: ($ets | field("lldp.dcbx.ieee.ets.maxtcs") // field("lldp.dcbx.feature.pg.numtcs") | number | if . == 0 then 8 else . end),
		ets_classes: ($ets | table("feature.pg.pgid_prio")),
		ets_bandwidth_percent: ($ets | table("feature.pg.per")),
		ets_algorithms: ($ets | algorithms),
		recommended_ets_classes: ($recommended | table("feature.pg.pgid_prio")),
		recommended_ets_bandwidth_percent: ($recommended | table("feature.pg.per")),
		recommended_ets_algorithms: ($recommended | algorithms),
		applications: ([.. | objects | select(has("lldp.dcbx.feature.app.proto")) | application] | if . == [] then null else . end)
	})
