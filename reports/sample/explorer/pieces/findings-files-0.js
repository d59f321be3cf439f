receivePiece("953aa9cb", "findings-files-0", [0,8,2,1,4,0,2,2,3,7,0,1,1,5,6,3,0,1]);
