receivePiece("ea27f201", "lineage-repos-classes-0", [[32,371977992,[]]]);
