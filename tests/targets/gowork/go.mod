module gowork

go 1.17
