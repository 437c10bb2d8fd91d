//! The checks of a server's certificate in which libpq accepts more than the Web PKI does.
//!
//! The recipe in PostgreSQL's manual makes a certificate that has its host name only in the common name, and with
//! OpenSSL 3.0 it is of X.509 version 1. rustls reads neither.

use std::net::IpAddr;

use rustls::pki_types::{CertificateDer, ServerName, SignatureVerificationAlgorithm, UnixTime};
use rustls::{CertificateError, Error};
use x509_cert::der::asn1::AnyRef;
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName};
use x509_cert::spki::AlgorithmIdentifierOwned;
use x509_cert::{Certificate, Version};

type Algorithms = [&'static dyn SignatureVerificationAlgorithm];

const MOST_INTERMEDIATES: u8 = 6;

pub fn parse(der: &CertificateDer<'_>) -> Option<Certificate> {
    Certificate::from_der(der).ok()
}

pub fn is_version_1(certificate: &Certificate) -> bool {
    certificate.tbs_certificate.version == Version::V1
}

/// Whether the certificate's key made the signature, by one of the algorithms.
pub fn has_signed(signer: &Certificate, algorithms: &Algorithms, message: &[u8], signature: &[u8]) -> bool {
    let key = &signer.tbs_certificate.subject_public_key_info;
    algorithms.iter().any(|algorithm| {
        is_identified_by(&key.algorithm, &algorithm.public_key_alg_id())
            && algorithm.verify_signature(key.subject_public_key.raw_bytes(), message, signature).is_ok()
    })
}

/// rustls gives an algorithm's identifier without its outer `SEQUENCE`.
fn is_identified_by(identifier: &AlgorithmIdentifierOwned, contents: &[u8]) -> bool {
    identifier.to_der().is_ok_and(|der| AnyRef::from_der(&der).is_ok_and(|sequence| sequence.value() == contents))
}

/// Checks that a chain of valid certificates leads from a version 1 certificate to one of the roots.
pub fn verify_chain(
    server: &Certificate,
    intermediates: &[CertificateDer<'_>],
    roots: &[CertificateDer<'_>],
    now: UnixTime,
    algorithms: &Algorithms,
) -> Result<(), Error> {
    let intermediates = Vec::from_iter(intermediates.iter().filter_map(parse));
    let roots = Vec::from_iter(roots.iter().filter_map(parse));
    let mut current = server;
    for depth in 0..=MOST_INTERMEDIATES {
        require_current(current, now)?;
        let is_issuer = |issuer: &&Certificate| may_issue(issuer, depth) && has_issued(issuer, current, algorithms);
        if roots.iter().filter(is_issuer).any(|root| require_current(root, now).is_ok()) {
            return Ok(());
        }
        // Only a root is trusted to be an authority without saying that it is one.
        match intermediates.iter().filter(|issuer| !is_version_1(issuer)).find(is_issuer) {
            Some(issuer) => current = issuer,
            None => break,
        }
    }
    Err(CertificateError::UnknownIssuer.into())
}

fn require_current(certificate: &Certificate, now: UnixTime) -> Result<(), CertificateError> {
    let validity = certificate.tbs_certificate.validity;
    if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
        Err(CertificateError::NotValidYet)
    } else if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
        Err(CertificateError::Expired)
    } else {
        Ok(())
    }
}

/// Whether an authority may have `depth` intermediates below it. One with a limit that is not checked here may not.
fn may_issue(issuer: &Certificate, depth: u8) -> bool {
    let fields = &issuer.tbs_certificate;
    let is_unchecked_limit = |extension: &Extension| {
        [NameConstraints::OID, ExtendedKeyUsage::OID].contains(&extension.extn_id)
            || (extension.critical && ![BasicConstraints::OID, KeyUsage::OID].contains(&extension.extn_id))
    };
    let is_authority = match fields.get::<BasicConstraints>() {
        Ok(Some((_, limits))) => limits.ca && limits.path_len_constraint.is_none_or(|most| depth <= most),
        Ok(None) => is_version_1(issuer),
        Err(_) => false,
    };
    let signs_certificates =
        fields.get::<KeyUsage>().is_ok_and(|usage| usage.is_none_or(|(_, usage)| usage.key_cert_sign()));
    is_authority && signs_certificates && !fields.extensions.iter().flatten().any(is_unchecked_limit)
}

fn has_issued(issuer: &Certificate, certificate: &Certificate, algorithms: &Algorithms) -> bool {
    let mut stated = algorithms.to_vec();
    stated.retain(|algorithm| is_identified_by(&certificate.signature_algorithm, &algorithm.signature_alg_id()));
    let is_signed = |signed: Vec<u8>| has_signed(issuer, &stated, &signed, certificate.signature.raw_bytes());
    issuer.tbs_certificate.subject == certificate.tbs_certificate.issuer
        && certificate.tbs_certificate.to_der().is_ok_and(is_signed)
}

/// Whether the common name is the host's. As in libpq, it counts only if the certificate has no alternative name of
/// the host's kind.
pub fn has_common_name(certificate: &Certificate, host: &ServerName<'_>) -> bool {
    let fields = &certificate.tbs_certificate;
    let host = host.to_str();
    let is_numeric = host.parse::<IpAddr>().is_ok();
    let is_of_hosts_kind = |name: &GeneralName| match name {
        GeneralName::IpAddress(_) => is_numeric,
        GeneralName::DnsName(_) => !is_numeric,
        _ => false,
    };
    let Ok(alternatives) = fields.get::<SubjectAltName>() else { return false };
    if alternatives.is_some_and(|(_, names)| names.0.iter().any(is_of_hosts_kind)) {
        return false;
    }
    let mut attributes = fields.subject.0.iter().flat_map(|part| part.0.iter());
    let Some(common_name) = attributes.find(|attribute| attribute.oid == COMMON_NAME) else { return false };
    match (common_name.value.value().strip_prefix(b"*."), host.split_once('.')) {
        (Some(domain), Some((_, hosts_domain))) => !is_numeric && domain.eq_ignore_ascii_case(hosts_domain.as_bytes()),
        _ => common_name.value.value().eq_ignore_ascii_case(host.as_bytes()),
    }
}

/// Whether any of the certificates limits the names that it may vouch for. rustls does not apply such a limit to a
/// common name.
pub fn any_limits_names<'c>(certificates: impl Iterator<Item = &'c CertificateDer<'c>>) -> bool {
    let mut parsed = certificates.filter_map(parse);
    parsed.any(|certificate| !matches!(certificate.tbs_certificate.get::<NameConstraints>(), Ok(None)))
}
