receivePiece("cdad53fe", "cases-file-repos-classes-0", [[14,104523417,[1]],[12,260420553,[0]],[5,5941071,[]],[1,1092951,[2]]]);
