receivePiece("953aa9cb", "cases-file-files-classes-0", [[9,260420553,[0]],[8,104523417,[1]],[1,1092951,[2]]]);
