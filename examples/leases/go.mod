module example.com/reseat-leases

go 1.26.0

require github.com/reseat/reseat v0.0.0

replace github.com/reseat/reseat => ../..
