receivePiece("d46dc106", "standing-files-0", [0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0]);
