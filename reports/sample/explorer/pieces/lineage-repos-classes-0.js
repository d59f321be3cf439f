receivePiece("d46dc106", "lineage-repos-classes-0", [[32,371977992,[]]]);
