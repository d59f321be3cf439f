receivePiece("953aa9cb", "components-files-0", [1,0,3,0,8,9,2,4,5,2,1,0,0,6,10,7,1,0]);
