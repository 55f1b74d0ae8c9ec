package settings

// Trust declares the two settings from which proxy.Backend's TLS is made.
type Trust struct {
	CACert   string `key:"cacert" name:"cacert" placeholder:"FILE" help:"Trust the PEM certificates in this file for an https backend."`
	Insecure bool   `key:"insecure" help:"Do not verify an https backend's certificate."`
}
