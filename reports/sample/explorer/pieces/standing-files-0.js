receivePiece("ea27f201", "standing-files-0", [0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0]);
