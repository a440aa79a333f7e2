//! Teams: flows, leaders, captains and peers.
